#include "kernels/core/memory.h"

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

std::size_t availableMemory() {
    std::size_t available = std::numeric_limits<std::size_t>::max();
    if (const auto kilobytes = numberIn("/proc/meminfo", "MemAvailable:"))
        available = (*kilobytes + numberIn("/proc/meminfo", "SwapFree:").value_or(0)) * 1024;

    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/"))
            continue;
        for (std::filesystem::path group = "/sys/fs/cgroup" + line.substr(3); group != "/sys/fs";
             group = group.parent_path())
            if (const auto cap = numberIn(group / "memory.max"))
                available = std::min(
                    available, *cap - std::min(*cap, numberIn(group / "memory.stat", "anon").value_or(0)));
    }
    return available;
}

} // namespace

void requireMemory(std::size_t bytes) {
    constexpr std::size_t worthAsking = 128 << 20;
    if (bytes >= worthAsking && bytes > availableMemory() / 10 * 9)
        throw std::bad_alloc();
}

} // namespace framerace
