#include "engine/worker/link/digest.h"

#include "engine/support/files.h"
#include "kernels/core/error.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <filesystem>
#include <fstream>

namespace framerace::worker {

Digest::Digest() : m_state(XXH3_createState(), XXH3_freeState) {
    XXH3_128bits_reset(m_state.get());
}

void Digest::add(std::string_view bytes) {
    XXH3_128bits_update(m_state.get(), bytes.data(), bytes.size());
}

std::string Digest::text() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(m_state.get());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string digestOf(std::string_view bytes) {
    Digest digest;
    digest.add(bytes);
    return digest.text();
}

std::string digestOf(const Image& image) {
    Digest digest;
    digest.add(fmt::format("{}x{}x{}", image.width(), image.height(), image.channels()));
    digest.add({reinterpret_cast<const char*>(image.data()), image.bytes()});
    return digest.text();
}

std::string digestOfFile(const std::string& path, const std::stop_token& stop) {
    readFile(path, 1); // It has the words for a file that cannot be read.
    std::ifstream file(path, std::ios::binary);
    std::string stretch(1 << 20, '\0');
    Digest digest;
    while (file.read(stretch.data(), std::ssize(stretch)).gcount() > 0) {
        throwIfStopped(stop);
        digest.add(std::string_view(stretch).substr(0, file.gcount()));
    }
    return digest.text();
}

bool isDigest(std::string_view text) {
    constexpr std::size_t digits = 32;
    return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string stampOfFile(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
        return "";
    return fmt::format("{}:{}:{}:{}.{}", status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec);
}

std::string programFile() {
    // The link still leads to this program after a newer one has taken its name.
    constexpr auto self = "/proc/self/exe";
    const bool isProgram = std::filesystem::read_symlink(self).filename().string().starts_with("framerace");
    return isProgram ? self : installedPath("bin/framerace");
}

const std::string& buildId() {
    static const std::string id = digestOfFile(programFile());
    return id;
}

} // namespace framerace::worker
