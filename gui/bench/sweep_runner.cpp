#include "gui/bench/sweep_runner.h"

#include "engine/bench/analysis.h"
#include "engine/bench/sweep.h"
#include "engine/bench/wording.h"
#include "gui/bench/run_history.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QDir>
#include <QStandardPaths>
#include <fmt/format.h>

namespace framerace::ui {

QString SweepRunner::autosavePath() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/framerace/last-run.json";
}

void SweepRunner::start(bench::Results results, const std::optional<Frame>& frame) {
    m_stop.request_stop();
    m_stop = {};
    setRunning(true);
    Q_EMIT progressed(0, 0, "Measuring the machine");
    const std::stop_token stop = m_stop.get_token();
    m_background.run(
        [this, results = std::move(results), frame, source = m_stop](std::stop_token closing) {
            const std::stop_callback link(closing, [&] { std::stop_source(source).request_stop(); });
            try {
                measure(results, frame, source.get_token());
            } catch (const ParamError& error) {
                throw InputError(withLabels(error.message(), results.job.algorithm.get()));
            }
            return true;
        },
        [this, stop](bool) {
            if (!stop.stop_requested())
                setRunning(false);
        },
        [this, stop](const QString& message) {
            if (stop.stop_requested())
                return;
            setRunning(false);
            Q_EMIT failed(message);
        });
}

void SweepRunner::cancel() {
    m_stop.request_stop();
    setRunning(false);
}

void SweepRunner::setRunning(bool running) {
    if (std::exchange(m_running, running) != running)
        Q_EMIT runningChanged(running);
}

void SweepRunner::tell(const std::stop_token& stop, const std::function<void()>& news) {
    const auto deliver = [stop, news] {
        if (!stop.stop_requested())
            news();
    };
    QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
}

void SweepRunner::measure(bench::Results results, const std::optional<Frame>& frame,
                          const std::stop_token& stop) {
    results.audience = bench::Audience::Window;
    bench::SweepProgress at;
    const auto working = [&](const std::string& step) {
        const std::string where = at.round == 0 ? bench::describeSetting(results, at.setting)
                                                : fmt::format("round {} of {}", at.round + 1, at.rounds);
        const QString text = capitalised(qs(where)) + '\n' +
                             capitalised(qs(bench::phrase({bench::describeTimeLeft(at), step}, " · ")));
        tell(stop, [this, at, text] {
            Q_EMIT progressed(at.round * at.settings + at.index, at.rounds * at.settings, text);
        });
    };
    const auto advance = [&](const bench::SweepProgress& progress) {
        at = progress;
        working("");
    };
    bool saving = true;
    const auto keep = [&](const bench::Results& sofar) {
        tell(stop, [this, copy = std::make_shared<bench::Results>(sofar)] { Q_EMIT grown(*copy); });
        if (!saving)
            return;
        try {
            QDir().mkpath(historyFolder());
            for (const QString& path : {historyPathOf(sofar), autosavePath()})
                bench::saveResults(sofar, path.toStdString());
        } catch (const InputError& error) {
            saving = false;
            tell(stop, [this, why = QString(error.what())] {
                Q_EMIT failed("The sweep goes on, but is not being saved: " + why);
            });
        }
    };
    bench::runSweep(results, {keep, working, advance}, stop,
                    frame ? std::vector{*frame} : std::vector<Frame>());
}

} // namespace framerace::ui
