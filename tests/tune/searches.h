#pragma once

// What the suites of searches share.

#include "engine/support/files.h"
#include "engine/tune/run.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QDir>
#include <QImage>
#include <fmt/ranges.h>

namespace framerace::test {

/// A search on the CPU that has not run yet.
inline tune::Results planned(Job job, const std::vector<std::string>& sweeps, tune::Search search = {}) {
    job.backend = job.backend == "auto" ? "cpu" : job.backend;
    search.goal.measure = tune::usualSearch(*job.algorithm).goal.measure;
    for (const std::string& sweep : sweeps)
        search.axes.push_back(tune::parseSweep(sweep, *job.algorithm));
    return tune::planResults(job, search);
}

inline tune::Results finished(tune::Results results) {
    tune::runSearch(results);
    return results;
}

inline bool sameScores(const tune::Results& a, const tune::Results& b) {
    const auto scores = [](const tune::Point& point) {
        return std::tie(point.setting, point.score, point.heldOut);
    };
    return std::ranges::equal(a.points, b.points, {}, scores, scores);
}

/// Runs the search until that many steps are done, and returns what its result file then holds.
inline tune::Results interrupted(tune::Results results, int steps, const std::string& path) {
    std::stop_source stop;
    const auto progressed = [&](const tune::Progress& progress) {
        if (progress.stepsDone >= steps)
            stop.request_stop();
    };
    try {
        tune::runSearch(results, {progressed, [&](const tune::Results& grown) { saveResults(grown, path); }},
                        stop.get_token());
    } catch (const Cancelled&) {
    }
    return tune::loadResults(path, catalog());
}

/// Fills a new folder with the astronaut at four sizes, and returns the path of a file with her face in each.
inline std::string writeFaces(const QString& folder) {
    QDir().mkpath(folder);
    const QImage astronaut(QString::fromStdString(installedFile("samples/astronaut.png")));
    std::string truth;
    for (int index = 0; index < 4; ++index) {
        const int side = 256 + 32 * index;
        astronaut.scaled(side, side, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
            .save(QString("%1/face%2.bmp").arg(folder).arg(index));
        truth += fmt::format("face{}.bmp 1 {} {} {} {}\n", index, 177 * side / 512, 66 * side / 512,
                             95 * side / 512, 95 * side / 512);
    }
    const std::string path = folder.toStdString() + "/faces.txt";
    writeFileAtomically(path, truth);
    return path;
}

} // namespace framerace::test
