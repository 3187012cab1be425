#include "kernels/core/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <new>
#include <optional>

namespace framerace {

namespace {

/// The number after the word `key` in a file, or without a key the number that the file starts with.
std::optional<std::size_t> numberIn(const std::filesystem::path& path, const std::string& key = {}) {
    std::ifstream file(path);
    file.imbue(std::locale::classic());
    for (std::string word; !key.empty() && word != key && file >> word;) {
    }
    std::size_t number = 0;
    return file >> number ? std::optional(number) : std::nullopt;
}

/// Where one version of control groups keeps its figures.
struct Hierarchy {
    std::string_view marker; ///< Precedes the group's path in /proc/self/cgroup.
    const char* mount;
    const char* limit;
    const char* used; ///< The entry of memory.stat for what cannot be dropped as a cache can.
};
constexpr Hierarchy hierarchies[] = {
    {"::/", "sys/fs/cgroup", "memory.max", "anon"},
    {":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"}};

std::string amountOf(std::size_t bytes) {
    const double megabytes = static_cast<double>(bytes) / 1e6;
    return megabytes < 1000 ? fmt::format("{:.0f} MB", std::max(megabytes, 1.0))
                            : fmt::format("{:.1f} GB", megabytes / 1000);
}

} // namespace

OutOfMemory::OutOfMemory(std::size_t bytes, const std::string& purpose)
    : m_message(fmt::format("out of memory: {} {}", amountOf(bytes),
                            purpose.empty() ? "more are needed" : "are needed for " + purpose)) {}

std::size_t availableMemory(const std::string& rootFolder) {
    const std::filesystem::path root = rootFolder;
    std::size_t available = std::numeric_limits<std::size_t>::max();
    if (const auto kilobytes = numberIn(root / "proc/meminfo", "MemAvailable:"))
        available = (*kilobytes + numberIn(root / "proc/meminfo", "SwapFree:").value_or(0)) * 1024;

    const auto obey = [&](const Hierarchy& hierarchy, const std::filesystem::path& group) {
        if (const auto cap = numberIn(group / hierarchy.limit)) {
            const std::size_t used = numberIn(group / "memory.stat", hierarchy.used).value_or(0);
            available = std::min(available, *cap - std::min(*cap, used));
        }
    };
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        for (const Hierarchy& hierarchy : hierarchies) {
            const std::size_t marker = line.find(hierarchy.marker);
            if (marker == std::string::npos)
                continue;
            std::filesystem::path group = root / hierarchy.mount;
            obey(hierarchy, group);
            for (const auto& name : std::filesystem::path(line.substr(marker + hierarchy.marker.size())))
                obey(hierarchy, group /= name);
        }
    }
    return available;
}

void requireMemory(std::size_t bytes, const char* purpose) {
    constexpr std::size_t worthAsking = 128 << 20;
    if (bytes >= worthAsking && bytes > availableMemory() / 10 * 9)
        throw OutOfMemory(bytes, purpose);
}

} // namespace framerace
