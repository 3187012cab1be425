#include "gui/explore/state/host_model.h"

#include "engine/worker/client/ssh_hosts.h"
#include "engine/worker/client/worker.h"
#include "gui/explore/state/setup_model.h"
#include "gui/settings.h"
#include "gui/widgets.h"

#include <atomic>

namespace framerace::ui {

using namespace std::chrono_literals;

namespace {

const QString recentHosts = "hosts";

} // namespace

/// Carries a worker's news to the window's thread. A worker may outlive the model, or be one that the user
/// has left.
struct HostModel::Bridge {
    explicit Bridge(HostModel* owner) : model(owner) {}

    void post(const std::function<void(HostModel&)>& news) {
        const std::scoped_lock lock(mutex);
        if (model != nullptr)
            QMetaObject::invokeMethod(
                model, [news, to = model, wanted = current] { *wanted ? news(*to) : void(); },
                Qt::QueuedConnection);
    }

    void cut() {
        const std::scoped_lock lock(mutex);
        model = nullptr;
        *current = false;
    }

    std::optional<std::string> ask(const std::string& prompt, const std::stop_token& stop) {
        if (declined) // A sweep that has lost its link would otherwise ask again and again.
            return std::nullopt;
        auto answer = std::make_shared<Answer::element_type>();
        auto given = answer->get_future();
        post([prompt, answer = std::move(answer)](HostModel& to) { Q_EMIT to.asked(qs(prompt), answer); });
        while (given.wait_for(20ms) != std::future_status::ready) {
            if (stop.stop_requested()) {
                post([](HostModel& to) { Q_EMIT to.promptWithdrawn(); });
                return std::nullopt;
            }
        }
        try {
            return given.get();
        } catch (const std::future_error&) {
            declined = true;
            return std::nullopt;
        }
    }

    std::mutex mutex;
    HostModel* model;
    std::shared_ptr<bool> current =
        std::make_shared<bool>(true); ///< Read and written on the window's thread.
    std::atomic<bool> declined = false;
};

QString describe(const Route& route) {
    return qs(route.via.empty() ? route.on : route.on + (route.on.empty() ? "via " : ", via ") + route.via);
}

HostModel::HostModel(SetupModel& model, Settings& settings) : m_model(model), m_settings(settings) {
    m_retry.setSingleShot(true);
    connect(&m_retry, &QTimer::timeout, this, &HostModel::attempt);
    m_background.run([](std::stop_token) { return worker::sshHosts(); },
                     [this](const std::vector<std::string>& hosts) {
                         m_sshHosts = hosts;
                         Q_EMIT changed();
                     },
                     [](const QString&) {});
}

HostModel::~HostModel() {
    m_attempt.request_stop();
    if (m_bridge)
        m_bridge->cut();
}

QString HostModel::status() const {
    if (m_state == State::Reconnecting)
        return "The link is lost. This computer goes on, while Framerace tries to connect again.";
    return m_activity.isEmpty() && m_state == State::Connecting ? "Connecting…" : capitalised(m_activity);
}

std::vector<Route> HostModel::known() const {
    std::vector<Route> routes;
    const auto add = [&](const Route& route) {
        if (!route.empty() && std::ranges::count(routes, route) == 0)
            routes.push_back(route);
    };
    for (const QString& saved : m_settings.recent(recentHosts))
        add({saved.section('\n', 0, 0).toStdString(), saved.section('\n', 1).toStdString()});
    for (const std::string& host : m_sshHosts)
        add({host});
    add(m_route);
    return routes;
}

void HostModel::choose(const Route& route) {
    if (route == m_route && m_state != State::Reconnecting)
        return;
    leave();
    if (route.empty())
        return;
    const auto bridge = m_bridge = std::make_shared<Bridge>(this);
    const auto showActivity = [bridge](const std::string& text) {
        bridge->post([text](HostModel& to) {
            to.m_activity = qs(text);
            Q_EMIT to.changed();
        });
    };
    try {
        m_worker =
            worker::Worker::on(route, {.activity = showActivity,
                                       .lost =
                                           [bridge](const std::string& why) {
                                               bridge->post([why](HostModel& to) { to.lose(qs(why)); });
                                           },
                                       .ask = std::bind_front(&Bridge::ask, bridge)});
    } catch (const InputError& error) {
        Q_EMIT announced(Tone::Bad, capitalised(error.what()));
        return;
    }
    m_route = route;
    m_state = State::Connecting;
    m_otherSide = {};
    m_retry.setInterval(500ms);
    attempt();
    Q_EMIT changed();
}

void HostModel::attempt() {
    m_attempt = {};
    const std::stop_token stop = m_attempt.get_token();
    m_background.run(
        [host = m_worker, stop](std::stop_token) {
            host->connect(stop);
            return true;
        },
        [this, stop](bool) { stop.stop_requested() ? void() : arrive(); },
        [this, stop](const QString& why) { stop.stop_requested() ? void() : fail(why); });
}

void HostModel::arrive() {
    if (!m_worker->connected())
        return fail("The link to " + describe(m_route) + " was lost as soon as it was made.");
    if (std::exchange(m_state, State::Connected) == State::Reconnecting)
        Q_EMIT announced(Tone::Good, "Connected to " + qs(m_worker->name()) + " again");
    m_settings.addRecent(recentHosts, qs(m_route.on + '\n' + m_route.via));
    swapSides(m_worker);
    Q_EMIT changed();
}

void HostModel::fail(const QString& why) {
    if (m_bridge->declined) {
        Q_EMIT announced(Tone::Neutral, "Not connected to " + describe(m_route));
        return leave();
    }
    // Trying on with a password that is refused could lock the user's account, and a changed key needs a
    // look.
    const bool refused = why.contains("Permission denied") || why.contains("Host key verification failed");
    if (m_state == State::Reconnecting && !refused) {
        m_retry.start(std::min<std::chrono::milliseconds>(2 * m_retry.intervalAsDuration(), 10s));
        return;
    }
    leave();
    Q_EMIT announced(Tone::Bad, why);
}

void HostModel::lose(const QString& why) {
    if (m_state != State::Connected)
        return;
    m_state = State::Reconnecting;
    swapSides(nullptr);
    m_retry.start(500ms);
    Q_EMIT announced(Tone::Bad, capitalised(why));
    Q_EMIT changed();
}

void HostModel::leave() {
    m_attempt.request_stop();
    m_retry.stop();
    if (m_bridge)
        std::exchange(m_bridge, {})->cut();
    if (m_state == State::Connected)
        swapSides(nullptr);
    if (m_worker)
        m_background.post([host = std::exchange(m_worker, {})] { host->disconnect(); });
    m_route = {};
    m_state = State::Here;
    m_activity.clear();
    Q_EMIT promptWithdrawn();
    Q_EMIT changed();
}

void HostModel::swapSides(const std::shared_ptr<Host>& host) {
    const Job next =
        std::exchange(m_otherSide, {.backend = m_model.job().backend, .resources = m_model.job().resources});
    m_model.setHost(host, next.backend, next.resources);
}

} // namespace framerace::ui
