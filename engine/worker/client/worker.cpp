#include "engine/worker/client/worker.h"

#include "engine/support/deadline.h"
#include "engine/worker/client/launch.h"
#include "engine/worker/client/session.h"

#include <QScopeGuard>

#include <list>

namespace framerace::worker {

using namespace std::chrono_literals;

namespace {

struct CommonHearers {
    std::mutex mutex;
    std::list<std::function<void(std::string_view)>> all;
};

CommonHearers& commonHearers() {
    static auto& hearers = *new CommonHearers; // A worker may print while the program ends.
    return hearers;
}

void passOnPrinted(std::string_view text) {
    CommonHearers& common = commonHearers();
    const std::scoped_lock lock(common.mutex);
    if (common.all.empty())
        std::fwrite(text.data(), 1, text.size(), stderr);
    for (const auto& hear : common.all)
        hear(text);
}

} // namespace

Worker::Worker(Route route, Listener listener) : m_route(std::move(route)), m_listener(std::move(listener)) {}

Worker::~Worker() = default;

std::shared_ptr<Worker> Worker::on(const Route& route, Listener listener) {
    if (route.empty())
        throw InputError("a worker needs a host or a command to run it");
    check(route);
    return std::shared_ptr<Worker>(new Worker(route, std::move(listener)));
}

std::shared_ptr<Worker> Worker::isolated() {
    return std::shared_ptr<Worker>(new Worker({}, {}));
}

std::string Worker::name() const {
    if (m_route.via.empty() || !m_route.on.empty())
        return m_route.on;
    const std::scoped_lock lock(m_mutex);
    return m_machine.empty() ? describe(m_route) : m_machine;
}

bool Worker::connected() const {
    const std::scoped_lock lock(m_mutex);
    return m_session && m_session->connection.whyLost().empty();
}

void Worker::connect(const std::stop_token& stop) {
    {
        std::unique_lock lock(m_mutex);
        m_attempted.wait(lock, stop, [&] { return !m_connecting; });
        throwIfStopped(stop);
        if (m_session && m_session->connection.whyLost().empty())
            return;
        m_connecting = true;
    }
    const auto atTheEnd = qScopeGuard([this] {
        m_listener.tell("");
        const std::scoped_lock lock(m_mutex);
        m_connecting = false;
        m_attempted.notify_all();
    });
    m_listener.tell("connecting to " + describe(m_route));
    auto session = std::make_shared<Session>(launch(m_route, m_listener, passOnPrinted, stop),
                                             describe(m_route), m_route.empty(), m_listener);
    const auto ask = [&](const char* kind) {
        return Connection::Call(session->connection, kind, {}).finish(stop);
    };
    session->devices = unpack<Devices>(ask("devices"));
    const auto asked = Clock::now();
    session->greeting = unpack<Greeting>(ask("greeting"));
    session->roundTripMs = millisecondsBetween(asked, Clock::now());

    const std::scoped_lock lock(m_mutex);
    m_machine = session->greeting.machine;
    m_session.swap(session);
}

void Worker::disconnect() {
    std::shared_ptr<Session> ended;
    const std::scoped_lock lock(m_mutex);
    m_session.swap(ended);
}

std::shared_ptr<Session> Worker::session(const std::stop_token& stop) {
    if (m_route.empty())
        connect(stop);
    const std::scoped_lock lock(m_mutex);
    if (!m_session)
        throw LinkLost(describe(m_route) + " is not connected");
    return m_session;
}

void Worker::reconnect(const std::stop_token& stop) {
    for (auto pause = 1s;; pause *= 2) {
        try {
            return connect(stop);
        } catch (const UnavailableError& error) {
            if (pause > 8s)
                throw LinkLost(error.what());
        }
        sleepFor(pause, stop);
    }
}

void Worker::persist(const std::function<void()>& attempt, const std::function<double()>& progress,
                     const std::stop_token& stop) {
    std::optional<double> reached;
    while (true) {
        try {
            return attempt();
        } catch (const LinkLost& error) {
            if (m_route.empty() || std::exchange(reached, progress()) == progress())
                throw;
            if (m_listener.resuming)
                m_listener.resuming(error.what());
        }
        reconnect(stop);
    }
}

std::shared_ptr<void> Worker::listenToAll(std::function<void(std::string_view)> hear) {
    CommonHearers& common = commonHearers();
    const std::scoped_lock lock(common.mutex);
    return {&common, [&common, place = common.all.insert(common.all.end(), std::move(hear))](void*) {
                const std::scoped_lock held(common.mutex);
                common.all.erase(place);
            }};
}

Json Worker::askOnce(const std::string& kind, const Json& body) {
    const std::shared_ptr<Session> held = session();
    const std::string request = kind + dumpJson(body);
    {
        const std::scoped_lock lock(held->mutex);
        if (const auto known = held->answers.find(request); known != held->answers.end())
            return known->second;
    }
    Json answer = Connection::Call(held->connection, kind, body).finish({});
    const std::scoped_lock lock(held->mutex);
    return held->answers[request] = std::move(answer);
}

Devices Worker::devices() {
    return session()->devices;
}

opencl::Platform Worker::openCl() {
    return unpack<opencl::Platform>(askOnce("opencl", {}));
}

std::string Worker::whyAbsent(BackendKind kind, const Resources& resources) {
    const auto why =
        unpack<std::string>(askOnce("absent", {{"kind", pack(kind)}, {"resources", pack(resources)}}));
    return why.empty() || m_route.empty() ? why : "on " + name() + ", " + why;
}

} // namespace framerace::worker
