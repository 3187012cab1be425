#pragma once

// Every state in which a user's folder was saved, and how fast it was.

#include "engine/custom/folder.h"
#include "engine/model/job.h"

namespace framerace::custom {

/// How one back end of a version did.
struct VersionTime {
    double milliseconds = 0; ///< Of the computation, without copies.
    bool right = true;       ///< It gave the reference's answer. If not, it has no time.

    bool operator==(const VersionTime&) const = default;
};

struct Version {
    int number = 0;           ///< From 1.
    std::int64_t savedAt = 0; ///< Seconds since 1970.
    std::shared_ptr<const Sources> sources;
    bool compiles = true;
    /// By settingOf(), the latest last, and then by back end.
    std::vector<std::pair<std::string, std::map<std::string, VersionTime>>> times;

    std::map<std::string, VersionTime> timesAt(const std::string& setting) const;
    void setTime(const std::string& setting, const std::string& backend, VersionTime time);
};

class History {
public:
    static constexpr std::size_t mostVersions = 100;

    /// A file that is absent or damaged gives an empty history.
    static History load(const std::string& path);
    /// Makes the file's folder if need be. Throws InputError.
    void save(const std::string& path) const;

    /// The oldest comes first.
    const std::vector<Version>& versions() const { return m_versions; }
    /// Null if there is none.
    Version* find(int number);
    const Version* find(int number) const { return const_cast<History*>(this)->find(number); }
    /// The number of the latest version with these files, or 0.
    int numberOf(const Sources& sources) const;

    /// Returns the new version's number, or that of the latest one if it has the same files.
    int add(Sources sources);

private:
    std::vector<Version> m_versions;
};

/// Names all that a time depends on apart from the code, so that only like is compared with like. A tuning
/// macro at its default belongs to the code. `input` is Input::describe().
std::string settingOf(const Job& job, const std::string& input);

/// The names of the files that differ, or that only one side has.
std::vector<std::string> changedFiles(const Sources& before, const Sources& after);

/// The changes as a unified diff. Throws UnavailableError if the diff program is missing.
std::string diffOf(const Sources& before, const Sources& after, const std::stop_token& stop = {});

} // namespace framerace::custom
