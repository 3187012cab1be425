#pragma once

// What the searches of detectors and of classifiers share.

#include "engine/media/picture_source.h"
#include "engine/tune/run.h"

#include <QCryptographicHash>

#include <mutex>

namespace framerace::tune {

/// Settings that one call of BatchBackend::run() answers.
struct Batch {
    std::vector<std::size_t> places; ///< Among the search's settings.
    std::vector<Params> params;
};

/// One sitting of a search.
class Session {
public:
    Session(Results& grown, const Observer& observer, std::stop_token token);

    Results& results;
    const std::stop_token stop;
    const std::vector<Setting> settings;
    std::vector<Job> jobs;             ///< Of each setting.
    std::optional<MatchedTruth> truth; ///< Takes the place of the search's file of true boxes, if it is set.

    /// Does the steps that are left, in this process.
    void run();

    /// The results are tied to all that is added before begin().
    void addContents(std::string_view bytes);
    void addFile(const std::string& path);

    /// Makes the back end. Throws InputError if the results hold steps from other contents or hardware.
    std::unique_ptr<BatchBackend> begin(const BackendSpec& spec, std::int64_t steps);

    /// Divides the settings into groups that can share an Input.
    std::vector<std::vector<std::size_t>> groupByInput() const;
    std::vector<Batch> batchesOf(const std::vector<std::size_t>& places, const BatchBackend& backend) const;

    void note(const Message& message);
    /// `steps` is how much work is under way beyond Results::stepsDone.
    void advance(double steps);
    /// Call it when the results hold that many more steps.
    void finishSteps(std::int64_t count);
    /// Shows the observer what it has not seen.
    void publish();

private:
    const Observer& m_observer;
    QCryptographicHash m_hash{QCryptographicHash::Md5};
    std::mutex m_progressMutex;
    Clock::time_point m_began = Clock::now();
    Clock::time_point m_published;
    double m_earlierSeconds;
    std::int64_t m_earlierSteps;
    bool m_unseen = false;
};

/// The files that the job and the sweeps name, but for the input.
std::vector<std::string> namedFiles(const Results& results);

/// The files of a detector's input, and their frames. Throws InputError if its length is not known.
std::vector<FolderFile> filesToScore(const Job& job, const SourceInfo& info);

void searchDetector(Session& session);
void searchClassifier(Session& session);

} // namespace framerace::tune
