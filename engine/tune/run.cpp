#include "engine/tune/run.h"

#include "engine/support/files.h"
#include "engine/support/text.h"
#include "engine/tune/remote_search.h"
#include "engine/tune/session.h"
#include "engine/tune/summary.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

namespace framerace::tune {

namespace {

/// True if the file exists, in the folder or below it.
bool liesIn(const std::string& folder, const std::string& path) {
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(path, unknown))
        return false;
    for (auto above = std::filesystem::absolute(path).lexically_normal(); above.has_relative_path();)
        if (above = above.parent_path(); std::filesystem::equivalent(above, folder, unknown))
            return true;
    return false;
}

bool isPictureOf(const Job& job, const std::string& path) {
    std::error_code unknown;
    const auto isIt = [&](const FolderFile& file) {
        return std::filesystem::equivalent(file.path, path, unknown);
    };
    return liesIn(job.input, path) && std::ranges::any_of(listFolder(job.input, job.reading), isIt);
}

bool holdsTrueBoxesOf(const Search& search, const std::string& path) {
    try {
        return liesIn(search.truth, path) && !readTruth(path).entries.empty();
    } catch (const InputError&) {
        return false; // It is another file, such as an earlier result.
    }
}

} // namespace

std::string Progress::describe() const {
    std::string done = fmt::format("{} of {}", stepsDone,
                                   ofPictures ? counted(steps, "picture", "pictures")
                                              : counted(steps, "setting", "settings"));
    if (!secondsLeft)
        return done;
    const double left = std::ceil(*secondsLeft);
    return done + (left < 100    ? fmt::format(", about {:.0f} s left", left)
                   : left < 6000 ? fmt::format(", about {:.0f} min left", left / 60)
                                 : fmt::format(", about {:.1f} h left", left / 3600));
}

Progress progressOf(const Results& results) {
    return {.stepsDone = results.stepsDone, .steps = results.steps, .ofPictures = results.detects()};
}

Results planResults(const Job& job, const Search& search) {
    if (!job.algorithm->tuning)
        throw InputError(fmt::format("{} is neither a detector nor a classifier, so it cannot be tuned",
                                     job.algorithm->id));
    check(job);
    Results results{job, checked(search, *job.algorithm)};
    for (const Setting& setting : results.search.plan().settings()) {
        try {
            check(jobAt(job, results.search, setting));
        } catch (const InputError& error) {
            throw ParamError(explain(error).after("at " + describeSetting(results, setting) + ": "));
        }
    }
    return results;
}

void requireSameSearch(const Results& earlier, const Results& planned, const std::string& path) {
    Search search = planned.search;
    search.goal = earlier.search.goal;
    Job job = planned.job;
    job.host = earlier.job.host;
    if (earlier.job != job || earlier.search != search)
        throw InputError(fmt::format("cannot resume {}: it holds another search, made by\n  {}", path,
                                     toCommandLine(earlier.job, earlier.search)));
}

void checkOutput(const Results& results, const std::string& path) {
    std::vector<std::string> inputs = namedFiles(results);
    inputs.insert(inputs.end(), {results.job.input, results.search.truth});
    if (isPictureOf(results.job, path) || holdsTrueBoxesOf(results.search, path))
        inputs.push_back(path);
    checkOutputPath(path, inputs);
}

void runSearch(Results& results, const Observer& observer, const std::stop_token& stop) {
    if (!results.job.algorithm->tuning)
        throw InputError(
            fmt::format("cannot resume: this program does not have the algorithm {} as the search used it",
                        results.job.algorithm->id));
    if (hostOf(results.job) != nullptr)
        return searchOnHost(results, observer, stop);
    results.host.clear();
    Session(results, observer, stop).run();
}

} // namespace framerace::tune
