#include "tests/engine/camera_server.h"

#include <QDataStream>
#include <QProcess>
#include <QRegularExpression>

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace framerace::test {

namespace {

constexpr int frameMilliseconds = 40;

bool becomesReadable(int socket) {
    pollfd waiting{.fd = socket, .events = POLLIN};
    return ::poll(&waiting, 1, frameMilliseconds) > 0;
}

QByteArray redFrame(const QString& format) {
    QProcess ffmpeg;
    ffmpeg.start("ffmpeg",
                 QProcess::splitCommand("-v error -f lavfi -i color=red:s=256x256:r=25 -frames:v 1 -f " +
                                        format + " -"));
    ffmpeg.waitForFinished();
    return ffmpeg.readAllStandardOutput();
}

} // namespace

CameraServer::CameraServer(std::string scheme)
    : m_scheme(std::move(scheme)),
      m_frame(redFrame(m_scheme == "http" ? "mjpeg" : "h264 -bf 0")),
      m_listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t bytes = sizeof place;
    auto* generic = reinterpret_cast<sockaddr*>(&place);
    if (::bind(m_listener, generic, bytes) != 0 || ::listen(m_listener, 8) != 0 ||
        ::getsockname(m_listener, generic, &bytes) != 0)
        qFatal("cannot listen on the loopback interface");
    m_port = ntohs(place.sin_port);
    m_thread = std::jthread([this](const std::stop_token& stop) { accept(stop); });
}

CameraServer::~CameraServer() {
    m_thread = {};
    ::close(m_listener);
}

std::string CameraServer::address(const std::string& login) const {
    return m_scheme + "://" + login + "127.0.0.1:" + std::to_string(m_port) + "/video.mjpg";
}

void CameraServer::awaitFrames(int count) const {
    for (const int goal = m_sent + count; m_sent < goal;)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void CameraServer::accept(const std::stop_token& stop) {
    std::vector<std::jthread> clients;
    while (!stop.stop_requested()) {
        if (!becomesReadable(m_listener))
            continue;
        const int socket = ::accept4(m_listener, nullptr, nullptr, SOCK_CLOEXEC);
        ++m_connections;
        clients.emplace_back([this, socket, stop] {
            serve(socket, stop);
            ::close(socket);
        });
    }
}

void CameraServer::serve(int socket, const std::stop_token& stop) {
    const auto send = [&](const QByteArray& bytes) {
        ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    };
    QByteArray request;
    bool playing = false;
    for (int frame = 0; !stop.stop_requested() && m_state != State::Off;) {
        if (becomesReadable(socket)) {
            std::array<char, 4096> bytes{};
            const ssize_t count = ::recv(socket, bytes.data(), bytes.size(), 0);
            if (count <= 0)
                return;
            if (request.append(bytes.data(), count).endsWith("\r\n\r\n"))
                send(answer(std::exchange(request, {}), playing));
        } else if (playing && m_state == State::Sending) {
            send(frameMessage(frame++));
            ++m_sent;
        }
    }
}

QByteArray CameraServer::answer(const QByteArray& request, bool& playing) const {
    const bool http = m_scheme == "http";
    const QByteArray number =
        QRegularExpression("CSeq: \\d+\r\n").match(QString(request)).captured().toLatin1();
    const QByteArray version = http ? "HTTP/1.0 " : "RTSP/1.0 ";
    if (!request.contains("Basic " + QByteArray("ann:p@ss/word").toBase64()))
        return version + "401 Unauthorized\r\n" + number +
               "WWW-Authenticate: Basic realm=\"camera\"\r\nConnection: close\r\n\r\n";
    const QByteArray fine = version + "200 OK\r\n" + number;
    playing = playing || http || request.startsWith("PLAY");
    if (http)
        return fine + "Content-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n";
    if (request.startsWith("DESCRIBE")) {
        const QByteArray streams =
            "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:track\r\n";
        return fine + "Content-Length: " + QByteArray::number(streams.size()) + "\r\n\r\n" + streams;
    }
    return fine + "Session: 1\r\n" +
           (request.startsWith("SETUP") ? "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n" : "\r\n");
}

QByteArray CameraServer::frameMessage(int frame) const {
    if (m_scheme == "http")
        return "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: " +
               QByteArray::number(m_frame.size()) + "\r\n\r\n" + m_frame + "\r\n";
    // Each unit of the frame is an RTP packet of its own, and the last one is marked.
    const QStringList units =
        QString::fromLatin1(m_frame).split(QRegularExpression(R"(\x00{2,3}\x01)"), Qt::SkipEmptyParts);
    QByteArray message;
    QDataStream stream(&message, QIODevice::WriteOnly);
    for (qsizetype at = 0; at < units.size(); ++at) {
        const QByteArray unit = units[at].toLatin1();
        stream << quint16('$' << 8) << quint16(12 + unit.size()) << quint8(0x80)
               << quint8(at + 1 == units.size() ? 0x80 + 96 : 96) << quint16(frame * units.size() + at)
               << quint32(90 * frameMilliseconds * (frame + 1)) << quint32(1);
        stream.writeRawData(unit.data(), static_cast<int>(unit.size()));
    }
    return message;
}

} // namespace framerace::test
