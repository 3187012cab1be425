#include "engine/media/camera_address.h"

#include "kernels/core/error.h"

#include <QRegularExpression>
#include <QUrl>

#include <map>
#include <mutex>

namespace framerace {

namespace {

struct AddressParts {
    QString scheme; ///< With its "://".
    QString user;
    QString password;
    QString rest; ///< From the host on.
};

/// People paste passwords as they are, so one may hold "@", "/", "?" or "#". The login therefore ends at the
/// last "@", unless a host with a path comes before that.
AddressParts partsOfAddress(const std::string& address) {
    static const QRegularExpression hostAndPath(R"(^(\[[^\]]*\]|[^:/@]*)(:\d+)?/)");
    const QString text = QString::fromStdString(address);
    const qsizetype start = text.indexOf("://") + 3;
    const QString tail = text.mid(start);
    const qsizetype at = tail.contains(hostAndPath) ? -1 : tail.lastIndexOf('@');
    const QString login = tail.first(std::max<qsizetype>(at, 0));
    return {text.first(start).toLower(), login.section(':', 0, 0), login.section(':', 1), tail.mid(at + 1)};
}

/// Many cameras take the password as a parameter instead.
QString withSecretsHidden(QString text) {
    static const QRegularExpression secret(R"(((?:pass(?:w(?:or)?d)?|pas|pwd?|token|secret|key|auth)=)[^&]*)",
                                           QRegularExpression::CaseInsensitiveOption);
    return text.replace(secret, R"(\1***)");
}

std::string withoutPassword(const AddressParts& parts) {
    return (parts.scheme + (parts.user.isEmpty() ? QString() : parts.user + '@') +
            withSecretsHidden(parts.rest))
        .toStdString();
}

struct AdmittedAddresses {
    std::mutex mutex;
    std::map<std::string, std::string> complete;

    static AdmittedAddresses& get() {
        static AdmittedAddresses all;
        return all;
    }
};

} // namespace

bool isNetworkAddress(const std::string& input) {
    static const QRegularExpression scheme("^(rtsp|http)s?://", QRegularExpression::CaseInsensitiveOption);
    return QString::fromStdString(input).contains(scheme);
}

std::string admitAddress(const std::string& given) {
    // An address of a kind that cannot be opened still gets into a message.
    static const QRegularExpression anyScheme("^[a-zA-Z]+://");
    if (!QString::fromStdString(given).contains(anyScheme))
        return given;
    const AddressParts parts = partsOfAddress(given);
    const auto escaped = [](const QString& text) { return QString(QUrl::toPercentEncoding(text, "%")); };
    const QString login = escaped(parts.user) + ':' + escaped(parts.password) + '@';
    const std::string complete =
        (parts.scheme + (login.size() > 2 ? login : QString()) + parts.rest).toStdString();
    std::string shown = withoutPassword(parts);

    AdmittedAddresses& admitted = AdmittedAddresses::get();
    const std::scoped_lock lock(admitted.mutex);
    // The address may come a second time, as it was returned. Its password then stays.
    if (shown != given || !admitted.complete.contains(shown))
        admitted.complete[shown] = complete;
    return shown;
}

std::string admittedAddress(const std::string& input) {
    AdmittedAddresses& admitted = AdmittedAddresses::get();
    const std::scoped_lock lock(admitted.mutex);
    const auto found = admitted.complete.find(input);
    if (found == admitted.complete.end())
        throw InputError(
            withoutPassword(partsOfAddress(input)) +
            ": an address that stands in a file is not opened; give it yourself to use this camera");
    return found->second;
}

std::string hostOfAddress(const std::string& address) {
    return partsOfAddress(address).rest.section('/', 0, 0).section('?', 0, 0).toStdString();
}

} // namespace framerace
