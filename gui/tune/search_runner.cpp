#include "gui/tune/search_runner.h"

#include "gui/widgets.h"

#include <QDir>
#include <QStandardPaths>

namespace framerace::ui {

QString SearchRunner::autosavePath() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) +
           "/framerace/last-search.json";
}

void SearchRunner::search(const tune::Results& results) {
    const auto progressed = [this](const tune::Progress& progress) {
        showProgress(progress.share, [&] { return progress.describe(); });
    };
    const auto keep = [this, saving = true](const tune::Results& sofar) mutable {
        later([this, copy = std::make_shared<tune::Results>(sofar)] { Q_EMIT grown(*copy); });
        if (!saving)
            return;
        try {
            QDir().mkpath(QFileInfo(autosavePath()).path());
            saveResults(sofar, autosavePath().toStdString());
        } catch (const InputError& error) {
            saving = false;
            later([this, why = QString(error.what())] {
                Q_EMIT announced(Tone::Bad, "The search goes on, but is not being saved: " + why);
            });
        }
    };
    start("Reading the files", results.job.algorithm, [=](const std::stop_token& stop) {
        tune::Results growing =
            results.stepsDone > 0 ? results : tune::planResults(results.job, results.search);
        runSearch(growing, {progressed, keep, true}, stop);
    });
}

void SearchRunner::saveBest(const tune::Results& results, const Catalog& catalog, const QString& path) {
    const auto progressed = [this](double share) {
        showProgress(share, [] { return "Training on all rows"; });
    };
    start("Saving the best setting", results.job.algorithm, [=, this, &catalog](const std::stop_token& stop) {
        const std::string saved =
            tune::saveBest(results, *results.best(), catalog, path.toStdString(), {stop, progressed});
        later([=, this] { Q_EMIT announced(Tone::Good, "Saved " + path + ": " + qs(saved)); });
    });
}

void SearchRunner::start(const QString& activity, const AlgorithmPtr& algorithm,
                         const std::function<void(const std::stop_token&)>& work) {
    if (std::exchange(m_running, true))
        return;
    m_stop = {};
    Q_EMIT runningChanged(true);
    Q_EMIT progressed(0, activity);
    const auto task = [work, algorithm, source = m_stop](const std::stop_token& closing) {
        const std::stop_callback link(closing, [&] { std::stop_source(source).request_stop(); });
        try {
            work(source.get_token());
        } catch (const Cancelled&) {
            // The user asked for it.
        } catch (const std::exception& error) {
            return explained(error, algorithm.get());
        }
        return QString();
    };
    const auto end = [this](const QString& failure) {
        m_running = false;
        Q_EMIT runningChanged(false);
        if (!failure.isEmpty())
            Q_EMIT announced(Tone::Bad, failure);
    };
    m_background.run(task, end, end);
}

void SearchRunner::showProgress(double share, const std::function<std::string()>& text) {
    constexpr double pauseMs = 100;
    if (millisecondsBetween(m_lastProgress, Clock::now()) < pauseMs)
        return;
    m_lastProgress = Clock::now();
    later([this, share, said = qs(text())] { Q_EMIT progressed(share, said); });
}

void SearchRunner::later(const std::function<void()>& news) {
    QMetaObject::invokeMethod(this, news, Qt::QueuedConnection);
}

} // namespace framerace::ui
