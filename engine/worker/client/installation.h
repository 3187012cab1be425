#pragma once

#include "engine/worker/link/stream.h"

#include <functional>
#include <set>
#include <vector>

namespace framerace::worker {

/// The files of a worker: this program, its data, and every library that it needs but the C library.
class Installation {
public:
    /// Finds the files. Throws UnavailableError.
    Installation();

    /// Changes whenever one of the files does.
    const std::string& version() const { return m_version; }

    /// Writes the files as start.sh reads them, without the contents of the `present` parts, which are
    /// given as "PART:BYTES". `progress` gets the share that is done. Returns false if the reader has gone.
    bool send(Stream& to, const std::set<std::string>& present, const std::function<void(double)>& progress,
              const std::stop_token& stop) const;

private:
    struct File {
        std::string path;
        std::string name; ///< Below the installation's root.
        std::string part; ///< Its name among the files that all versions share.
        std::size_t bytes = 0;
    };

    void add(const std::string& path, const std::string& name);

    std::vector<File> m_files;
    std::string m_version;
};

} // namespace framerace::worker
