#pragma once

#include "engine/model/job.h"
#include "gui/background.h"
#include "gui/theme.h"

#include <QTimer>

#include <future>

namespace framerace::worker {
class Worker;
}

namespace framerace::ui {

class Settings;
class SetupModel;

/// Where the work runs. It connects to the chosen host in the background, and gives it to the job once it is
/// ready. While the link is lost the job runs here, and it tries to connect again.
class HostModel : public QObject {
    Q_OBJECT
public:
    enum class State { Here, Connecting, Connected, Reconnecting };
    using Answer = std::shared_ptr<std::promise<std::optional<std::string>>>;

    HostModel(SetupModel& model, Settings& settings);
    ~HostModel() override;

    State state() const { return m_state; }
    /// Empty for this computer.
    const Route& route() const { return m_route; }
    /// What goes on, such as "Installing the worker on lab: 40 %"; mostly empty.
    QString status() const;
    /// The routes that were used before, and then the hosts of the user's ssh config.
    std::vector<Route> known() const;

    void choose(const Route& route);

Q_SIGNALS:
    void changed();
    void announced(framerace::ui::Tone tone, const QString& text);
    /// ssh asks something. Dropping the promise declines.
    void asked(const QString& prompt, const framerace::ui::HostModel::Answer& answer);
    /// The prompt on show is no longer needed.
    void promptWithdrawn();
    /// The user has named a file on the host, with remotePrefix.
    void fileNamed(const QString& name);

private:
    struct Bridge;

    void attempt();
    void arrive();
    void fail(const QString& why);
    void lose(const QString& why);
    void leave();
    void swapSides(const std::shared_ptr<Host>& host);

    SetupModel& m_model;
    Settings& m_settings;
    std::vector<std::string> m_sshHosts;
    Route m_route;
    State m_state = State::Here;
    QString m_activity;
    Job m_otherSide; ///< Its back end and resources are those of the machine that the job is not on now.
    std::shared_ptr<Bridge> m_bridge;
    std::shared_ptr<worker::Worker> m_worker;
    std::stop_source m_attempt;
    QTimer m_retry;
    Background m_background;
};

/// Such as "lab", or "lab, via srun --gres=gpu:1".
QString describe(const Route& route);

} // namespace framerace::ui
