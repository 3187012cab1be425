#pragma once

#include "engine/worker/link/digest.h"
#include "engine/worker/link/wire.h"

#include <filesystem>
#include <mutex>
#include <thread>

namespace framerace::worker {

/// The files that clients have sent, in the user's cache folder. Each content is kept once, under its digest,
/// and folders of hard links give it its names. Several workers may share the cache.
class Store {
public:
    /// Also removes, in the background, the files and workers that have not been used for two weeks.
    explicit Store(std::filesystem::path root = defaultRoot());
    static std::filesystem::path defaultRoot();

    // These answer the requests of client/uploads.cpp.

    /// Makes a folder of files, or says which of them are missing.
    Json folder(const Json& body);
    /// Takes the next chunk of a file. One with a "preview" name comes before its turn, and is answered with
    /// a path under which the file can be read while it grows. What has not arrived reads as zeros there.
    Json put(const Json& body);

    /// True for such a path.
    static bool isGrowing(const std::string& path);

    /// Removes the files that have arrived only in part.
    void abandon();

private:
    struct Partial {
        std::uint64_t bytes = 0;
        Digest digest;
    };

    std::filesystem::path partialPath(const std::string& digest) const;
    void write(const std::string& digest, std::uint64_t offset, std::string_view bytes);
    std::string preview(const std::string& digest, const Json& file);
    void tidy(const std::stop_token& stop) const;

    std::filesystem::path m_root;
    std::string m_ownSuffix; ///< Tells this worker's unfinished files from those of others.
    std::mutex m_mutex;
    std::map<std::string, Partial> m_partials;
    std::vector<std::filesystem::path> m_previews;
    std::jthread m_tidier;
};

} // namespace framerace::worker
