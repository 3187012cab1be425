#include "engine/worker/server/server.h"

#include "engine/run/remote.h"
#include "engine/worker/client/session.h"
#include "engine/worker/link/digest.h"
#include "engine/worker/server/recent.h"
#include "engine/worker/server/runs.h"
#include "engine/worker/server/store.h"

#include <QDir>
#include <QSysInfo>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

namespace framerace::worker {

namespace {

Json describeAbsence(const Request& request) {
    const BackendSpec spec{.kind = unpack<BackendKind>(request.body, "kind")};
    return whyUnavailable(spec, {}, unpack<Resources>(request.body, "resources"));
}

class Server {
public:
    Server(Services services, bool isolated, Stream in, Stream out)
        : m_services(std::move(services)),
          m_isolated(isolated),
          m_link(std::move(in), std::move(out), !isolated) {
        m_services.handlers.insert({
            {"greeting",
             [](const Request&) {
                 return pack(Greeting{QSysInfo::machineHostName().toStdString(),
                                      QDir::currentPath().toStdString(), QDir::homePath().toStdString()});
             }},
            {"devices", [](const Request&) { return pack(devicesOf(nullptr)); }},
            {"opencl", [](const Request&) { return pack(opencl::platform()); }},
            {"absent", describeAbsence},
            {"put", [this](const Request& request) { return m_store.put(request.body); }},
            {"folder", [this](const Request& request) { return m_store.folder(request.body); }},
            {"frames", std::bind_front(&Frames::serve, &m_frames)},
            {"run", std::bind_front(&Runs::run, &m_runs)},
            {"turn", std::bind_front(&Runs::takeTurn, &m_runs)},
            {"problem", std::bind_front(&Runs::describeProblem, &m_runs)},
        });
    }

    /// Returns when the client has closed the link.
    void run() {
        // A link that fails is not always closed, and a forgotten worker would hold its GPU for ever.
        const auto patience = m_isolated ? Stream::Patience() : std::chrono::seconds(15);
        while (auto arrival = m_link.receive(patience, {}))
            dispatch(std::move(arrival->packet));
    }

    void abandonUploads() { m_store.abandon(); }

private:
    void dispatch(Json packet) {
        const auto id = unpack<std::uint64_t>(packet, "id");
        std::unique_lock lock(m_mutex);
        if (packet.contains("cancel")) {
            if (const auto found = m_underWay.find(id); found != m_underWay.end()) {
                std::stop_source source = found->second;
                lock.unlock();
                source.request_stop();
            }
            return;
        }
        const std::stop_token stop = m_underWay[id].get_token();
        lock.unlock();
        if (unpack<std::string>(packet, "ask") == "put") // Chunks must be stored in their order.
            return answer(id, packet, stop);
        std::thread([this, id, stop, own = std::move(packet)] { answer(id, own, stop); }).detach();
    }

    void answer(std::uint64_t id, const Json& packet, const std::stop_token& stop) {
        const auto reply = [this, id](const char* key, Json value) {
            Json whole{{"id", id}};
            whole[key] = std::move(value);
            m_link.send(std::move(whole));
        };
        try {
            const auto handler = m_services.handlers.find(unpack<std::string>(packet, "ask"));
            expect(handler != m_services.handlers.end(), "a request is of an unknown kind");
            const Json& body = partOf(packet, "body");
            const auto algorithm = [&] { return algorithmOf(body); };
            reply("answer",
                  handler->second({body, stop, [reply](Json event) { reply("event", std::move(event)); },
                                   [&] { return jobFromJson(partOf(body, "job"), algorithm()); }, algorithm,
                                   m_isolated}));
        } catch (const std::exception& error) {
            reply("error", packError(error));
        }
        const std::scoped_lock lock(m_mutex);
        m_underWay.erase(id);
    }

    AlgorithmPtr algorithmOf(const Json& body) {
        const auto id = unpack<std::string>(partOf(body, "job"), "algorithm");
        if (!body.contains("sources") || !m_services.open)
            return m_services.catalog.get(id);
        const auto folder = unpack<std::string>(body, "sources");
        if (const auto known = m_opened.find(folder))
            return *known;
        return m_opened.keep(folder,
                             std::make_shared<const Algorithm>(m_services.open(id, folder, m_isolated)));
    }

    static constexpr std::size_t mostOpened = 8;

    Services m_services;
    bool m_isolated;
    Store m_store;
    Frames m_frames;
    Runs m_runs{m_frames};
    Recent<std::string, AlgorithmPtr> m_opened{mostOpened}; ///< The latest versions of users' algorithms.
    std::mutex m_mutex;
    std::map<std::uint64_t, std::stop_source> m_underWay;
    Link m_link;
};

/// Takes the client's streams away from the standard ones, so that no library or user's code disturbs them.
std::pair<Stream, Stream> takeStandardStreams() {
    std::pair streams{Stream(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)),
                      Stream(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3))};
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    return streams;
}

} // namespace

void serve(Services services, bool isolated) {
    auto [in, out] = takeStandardStreams();
    // With a group of its own, it can take along the compilers that it has started.
    const bool leadsGroup = ::getpgrp() != ::getpid() && ::setpgid(0, 0) == 0;
    out.write(fmt::format("\n{}ready {}\n", linePrefix, buildId()), {});
    Server server(std::move(services), isolated, std::move(in), std::move(out));
    int status = EXIT_SUCCESS;
    try {
        server.run();
    } catch (const std::exception& error) {
        fmt::print(stderr, "framerace: the worker gives up on its client: {}\n", messageOf(error));
        status = EXIT_FAILURE;
    }
    server.abandonUploads();
    std::signal(SIGTERM, SIG_IGN);
    if (leadsGroup)
        ::kill(0, SIGTERM);
    std::_Exit(status); // Work that cannot be cancelled may still be running.
}

std::string libraryPathForTools() {
    return qEnvironmentVariable("FRAMERACE_SERVER_LIBRARIES", qEnvironmentVariable("LD_LIBRARY_PATH"))
        .toStdString();
}

} // namespace framerace::worker
