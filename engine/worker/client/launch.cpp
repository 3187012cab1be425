#include "engine/worker/client/launch.h"

#include "engine/model/job.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "engine/worker/client/installation.h"
#include "engine/worker/client/prompts.h"
#include "engine/worker/link/digest.h"
#include "engine/worker/link/link.h"

#include <QRegularExpression>
#include <QVersionNumber>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <atomic>

namespace framerace::worker {

namespace {

std::string commandFor(const Route& route) {
    // By default an idle thread of OpenMP spins for some milliseconds. If two land on one core, each call of
    // a user's CPU code takes that long, which would flatter the GPU. libgomp reads this only as a program
    // starts.
    const bool chosen =
        qEnvironmentVariableIsSet("GOMP_SPINCOUNT") || qEnvironmentVariableIsSet("OMP_WAIT_POLICY");
    if (route.empty())
        return (chosen ? "exec " : "export GOMP_SPINCOUNT=10000; exec ") +
               shellLine({installedPath("bin/framerace"), "--worker", "--isolated"});
    std::string shell = route.via.empty() ? "sh" : route.via + " sh";
    if (route.on.empty())
        return shell;
    // A terminal would garble the packets, and a RemoteCommand would take the worker's place. The display and
    // the ports that the config forwards are for the user's own login. Until the worker runs, only ssh can
    // notice that the link has gone silent.
    return "exec ssh -T -x -o RemoteCommand=none -o ClearAllForwardings=yes -o ConnectTimeout=20 "
           "-o ServerAliveInterval=5 -- " +
           shellLine({route.on, shell});
}

/// The loader names each version that it misses, in no order. Null if it names none.
QVersionNumber missingGlibc(const QString& errors) {
    static const QRegularExpression missing("version .GLIBC_([0-9.]+). not found");
    QVersionNumber newest;
    for (const QRegularExpressionMatch& found : missing.globalMatch(errors))
        newest = std::max(newest, QVersionNumber::fromString(found.captured(1)));
    return newest;
}

std::string ownMachine() {
    utsname system{};
    ::uname(&system);
    return fmt::format("{} {}", system.sysname, system.machine);
}

/// The client's side of start.sh.
class Launcher {
public:
    Launcher(const Route& route, const Listener& listener, Child& child, const std::stop_token& stop)
        : m_route(route), m_name(describe(route)), m_listener(listener), m_child(child), m_stop(stop) {}

    void run() {
        if (!m_route.empty()) {
            const std::string own = m_route.on.empty() ? installedPath("bin/framerace") : "";
            m_child.input->write(
                readFile(dataPath("worker/start.sh")) + shellLine({"start", buildId(), own}) + "\n", m_stop);
        }
        while (const auto line = m_child.output->readUntil('\n', m_stop)) {
            if (!line->starts_with(linePrefix))
                continue;
            const std::string said = line->substr(linePrefix.size());
            const std::size_t gap = std::min(said.find(' '), said.size());
            if (hear(said.substr(0, gap), said.substr(std::min(gap + 1, said.size()))))
                return;
        }
        throw UnavailableError(explainEnd(m_child.finish()));
    }

private:
    /// True once the worker is ready.
    bool hear(const std::string& word, const std::string& rest) {
        if (rest.ends_with('\r'))
            throw UnavailableError(m_name +
                                   " puts a terminal between the worker and us; start it without one");
        if (word == "machine") {
            if (rest != ownMachine())
                throw UnavailableError(
                    fmt::format("{} is {}, and this program is built for {}", m_name, rest, ownMachine()));
            m_child.input->write(m_installation.emplace().version() + "\n", m_stop);
        } else if (word == "folder") {
            m_folder = rest;
            m_listener.tell("starting the worker on " + m_name);
        } else if (word == "parts" && m_installation) {
            install(split(rest, ' '));
        } else if (word == "unfit") {
            m_unfit = true;
        } else if (word == "ready" && rest != buildId()) {
            throw UnavailableError(
                fmt::format("{} has started another version of the worker than this program's; if "
                            "Framerace was built anew meanwhile, start it again",
                            m_name));
        }
        return word == "ready";
    }

    void install(const std::vector<std::string>& present) {
        const auto progress = [this](double share) {
            m_listener.tell(fmt::format("installing the worker on {}: {:.0f} %", m_name, 100 * share));
        };
        progress(0);
        if (m_installation->send(*m_child.input, {present.begin(), present.end()}, progress, m_stop))
            m_listener.tell("starting the worker on " + m_name);
    }

    std::string explainEnd(const std::string& lastWords) const {
        const QString words = QString::fromStdString(lastWords);
        if (const QVersionNumber glibc = missingGlibc(words); !glibc.isNull())
            return fmt::format(
                "the C library on {} is too old: this build needs glibc {} or later. Build Framerace on "
                "a system as old as that one, or start the worker in a newer container there",
                m_name, glibc.toString().toStdString());
        if (!m_folder.empty() &&
            (words.contains("No space left") || words.contains("quota exceeded", Qt::CaseInsensitive)))
            return fmt::format(
                "there is no room for the worker in {} on {}: the disk or your quota is full. Make "
                "room, or set XDG_CACHE_HOME there to a larger disk",
                m_folder, m_name);
        if (m_unfit)
            return fmt::format(
                "the worker in {} on {} is damaged, of another version or not allowed to run, and will "
                "be installed anew the next time: {}",
                m_folder, m_name, lastWords);
        return m_folder.empty()
                   ? fmt::format("{} cannot be reached: {}", m_name, lastWords)
                   : fmt::format("the worker cannot be started in {} on {}: {}", m_folder, m_name, lastWords);
    }

    const Route& m_route;
    std::string m_name;
    const Listener& m_listener;
    Child& m_child;
    const std::stop_token& m_stop;
    std::optional<Installation> m_installation;
    std::string m_folder;
    bool m_unfit = false;
};

} // namespace

void check(const Route& route) {
    if (route.on.starts_with('-') || route.on.find_first_of(" \t\n") != std::string::npos)
        throw InputError(
            fmt::format("a host is named as ssh takes it, such as lab or me@lab.example.org, not '{}'; "
                        "ssh's options belong in ~/.ssh/config",
                        route.on));
}

std::string describe(const Route& route) {
    return !route.on.empty() ? route.on : route.via.empty() ? "the worker process" : '\'' + route.via + '\'';
}

std::unique_ptr<Child> launch(const Route& route, const Listener& listener, const Child::Printer& print,
                              const std::stop_token& stop) {
    std::optional<Prompts> prompts;
    if (listener.ask && !route.empty())
        prompts.emplace(listener);
    // Until the worker is ready, it is ssh or a scheduler that speaks, such as of a place in a queue.
    const auto ready = std::make_shared<std::atomic<bool>>(route.empty());
    const auto hear = [ready, print, listener](std::string_view text) {
        const QString line = QString::fromUtf8(QByteArrayView(text)).trimmed().section('\n', -1);
        if (*ready)
            print(text);
        else if (!line.isEmpty())
            listener.tell(line.toStdString());
    };
    auto child = std::make_unique<Child>(commandFor(route),
                                         prompts ? prompts->variables() : std::vector<std::string>(), hear);
    try {
        Launcher(route, listener, *child, stop).run();
    } catch (const Error&) {
        // Closing its input would end neither an ssh that asks for a password nor an srun that is queued.
        child->terminate();
        throw;
    }
    *ready = true;
    return child;
}

} // namespace framerace::worker
