#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace framerace {

/// The file, or its first `limit` bytes. Throws InputError, naming the file and the cause.
std::string readFile(const std::string& path, std::size_t limit = std::string::npos,
                     std::stop_token stop = {});

/// A file that is written under a hidden name beside its own and takes its place at commit(). Until then, and
/// after any failure, an earlier file of that name stays whole. Members throw InputError.
class PendingFile {
public:
    explicit PendingFile(const std::string& path);
    ~PendingFile();
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    /// For a library that opens the file itself. It has the same extension.
    const std::string& temporaryPath() const { return m_temporary; }
    void append(std::string_view bytes);
    void commit();

private:
    std::string m_path;
    std::string m_target;    ///< m_path with links followed.
    std::string m_temporary; ///< Empty when writing straight to a pipe or device, and after commit().
    int m_descriptor = -1;
};

/// Replaces the file in one step: after any failure it is as it was. Throws InputError.
void writeFileAtomically(const std::string& path, std::string_view contents);

/// Makes the folder and those above it. Throws InputError.
void makeFolder(const std::string& path);

/// The absolute path with links followed and no slash at its end. The file need not exist.
std::string canonicalPath(const std::string& path);

/// The extension in lower case, without the dot.
std::string extensionOf(const std::string& path);

/// Throws InputError if writing `output` would destroy one of `inputs`, or if its folder cannot be written.
void checkOutputPath(const std::string& output, const std::vector<std::string>& inputs = {});

/// A path below the installation's root, which is the folder above the running program's.
std::string installedPath(const std::string& relative);

/// A path below share/framerace, which holds samples/, presets/, cascades/ and, in a bundle, fonts/.
std::string dataPath(const std::string& relative);

} // namespace framerace
