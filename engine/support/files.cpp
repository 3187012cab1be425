#include "engine/support/files.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

namespace framerace {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t maxFileBytes = std::size_t{1} << 31;

[[noreturn]] void fail(const std::string& path, const char* action, int code = errno) {
    throw InputError(
        fmt::format("{}: cannot be {}: {}", path, action, std::generic_category().message(code)));
}

struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

/// Locks the file, and checks that nobody has meanwhile given its name to another.
bool holds(int descriptor, const std::string& name) {
    struct stat opened {};
    struct stat named {};
    return ::flock(descriptor, LOCK_EX | LOCK_NB) == 0 && ::fstat(descriptor, &opened) == 0 &&
           ::lstat(name.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

/// Makes a hidden file whose name follows from the target's, and locks it. So what a killed process left
/// behind is found by the next save, and told from the file of a process that is still writing.
int createBeside(const fs::path& target, mode_t mode, std::string& name) {
    constexpr int mostWriters = 64;
    const std::size_t hash = std::hash<std::string>()(target.filename());
    for (int number = 0; number < mostWriters; ++number) {
        name = target.parent_path() /
               fmt::format(".framerace-{:x}{}", hash + number, target.extension().string());
        if (const int old = ::open(name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC); old >= 0) {
            if (holds(old, name))
                ::unlink(name.c_str());
            ::close(old);
        }
        const int descriptor = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor < 0 ? errno != EEXIST : holds(descriptor, name) || errno == ENOLCK)
            return descriptor;
        ::close(descriptor);
    }
    errno = EBUSY;
    return -1;
}

} // namespace

std::string readFile(const std::string& path, std::size_t limit, std::stop_token stop) {
    const std::unique_ptr<std::FILE, Closer> file(std::fopen(path.c_str(), "rbe"));
    if (!file)
        fail(path, "read");
    std::error_code unknown;
    const std::size_t size = std::min<std::size_t>(fs::file_size(path, unknown), limit);
    if (!unknown && size > maxFileBytes)
        fail(path, "read", EFBIG);

    std::string contents;
    if (!unknown)
        withMemory(size, "reading " + path, [&] { contents.reserve(size); });
    std::array<char, 1 << 16> block{};
    while (const std::size_t got =
               std::fread(block.data(), 1, std::min(block.size(), limit - contents.size()), file.get())) {
        throwIfStopped(stop);
        contents.append(block.data(), got);
        if (contents.size() > maxFileBytes)
            fail(path, "read", EFBIG);
    }
    if (std::ferror(file.get()) != 0)
        fail(path, "read");
    return contents;
}

PendingFile::PendingFile(const std::string& path) : m_path(path) {
    struct stat existing {};
    const bool exists = ::stat(path.c_str(), &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
        m_descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    } else if (!exists || ::access(path.c_str(), W_OK) == 0) {
        const fs::path target = exists ? fs::canonical(path) : fs::absolute(path);
        m_target = target;
        m_descriptor = createBeside(target, exists ? existing.st_mode & 0777 : 0666, m_temporary);
    }
    if (m_descriptor < 0)
        fail(path, "written");
}

PendingFile::~PendingFile() {
    if (!m_temporary.empty())
        ::unlink(m_temporary.c_str());
    ::close(m_descriptor);
}

void PendingFile::append(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(m_descriptor, bytes.data(), bytes.size());
        if (written >= 0)
            bytes.remove_prefix(written);
        else if (errno != EINTR)
            fail(m_path, "written");
    }
}

void PendingFile::commit() {
    if (m_temporary.empty())
        return;
    if (::fsync(m_descriptor) != 0 || ::rename(m_temporary.c_str(), m_target.c_str()) != 0)
        fail(m_path, "written");
    m_temporary.clear();
}

void writeFileAtomically(const std::string& path, std::string_view contents) {
    PendingFile file(path);
    file.append(contents);
    file.commit();
}

void makeFolder(const std::string& path) {
    std::error_code error;
    if (fs::create_directories(path, error); error)
        fail(path, "made", error.value());
}

std::string canonicalPath(const std::string& path) {
    std::error_code failed;
    const fs::path absolute = fs::absolute(path, failed).lexically_normal();
    fs::path resolved = fs::weakly_canonical(fs::absolute(path, failed), failed);
    if (failed)
        resolved = absolute;
    return resolved.has_filename() ? resolved : resolved.parent_path();
}

std::string extensionOf(const std::string& path) {
    std::string extension = fs::path(path).extension().string().erase(0, 1);
    for (char& letter : extension)
        if (letter >= 'A' && letter <= 'Z')
            letter += 'a' - 'A';
    return extension;
}

void checkOutputPath(const std::string& output, const std::vector<std::string>& inputs) {
    std::error_code ignored;
    for (const std::string& input : inputs)
        if (fs::equivalent(output, input, ignored))
            throw InputError(output + ": is also an input, and would be overwritten");
    if (output.empty())
        throw InputError("the output's name is empty");
    if (!fs::is_other(output, ignored))
        const PendingFile trial(output);
}

std::string installedPath(const std::string& relative) {
    static const fs::path root = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    return root / relative;
}

std::string dataPath(const std::string& relative) {
    return installedPath("share/framerace/" + relative);
}

} // namespace framerace
