#include "engine/media/pictures/folder.h"

#include "engine/media/image_file.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <filesystem>
#include <map>
#include <set>

namespace framerace {

namespace fs = std::filesystem;

namespace {

/// What one or more folders hold.
struct Findings {
    std::vector<fs::path> pictures;
    std::map<std::string, std::int64_t> others; ///< By kind, such as ".txt".
    std::vector<fs::path> unreadable;
    std::int64_t repeated = 0; ///< Links to a folder that is read under another name.
    std::int64_t entries = 0;
};

/// Reads every folder of a tree once, however links join them.
class TreeWalk {
public:
    explicit TreeWalk(const fs::path& root) : m_folders{root} {}

    std::size_t waiting() const { return m_folders.size() + m_links.size(); }

    /// A folder that cannot be read is also listed in `found`.
    std::error_code readNext(Findings& found) {
        // Links come last, so that files are found under their own names where they have any.
        std::deque<fs::path>& queue = m_folders.empty() ? m_links : m_folders;
        const fs::path folder = queue.front();
        queue.pop_front();
        if (struct stat status{};
            ::stat(folder.c_str(), &status) == 0 && !m_seen.emplace(status.st_dev, status.st_ino).second) {
            ++found.repeated;
            return {};
        }
        std::error_code error;
        for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry);
             entry.increment(error))
            sort(*entry, found);
        if (error)
            found.unreadable.push_back(folder);
        return error;
    }

private:
    void sort(const fs::directory_entry& entry, Findings& found) {
        ++found.entries;
        std::error_code ignored;
        const fs::path& path = entry.path();
        if (path.filename().string().starts_with('.'))
            ++found.others["hidden"];
        else if (entry.is_directory(ignored))
            (entry.is_symlink(ignored) ? m_links : m_folders).push_back(path);
        else if (isImageName(path.extension().empty() ? "" : "a" + path.extension().string()) &&
                 (entry.is_regular_file(ignored) || !entry.exists(ignored)))
            found.pictures.push_back(path);
        else
            ++found.others[path.extension().empty() ? "without extension" : "." + extensionOf(path)];
    }

    std::deque<fs::path> m_folders;
    std::deque<fs::path> m_links;
    std::set<std::pair<dev_t, ino_t>> m_seen;
};

/// Such as "left out 3 files that are not pictures or are hidden: 2 .txt, 1 .mp4".
std::string noteOnOthers(const std::map<std::string, std::int64_t>& others) {
    constexpr std::size_t mostKinds = 5;
    std::vector<std::pair<std::string, std::int64_t>> kinds(others.begin(), others.end());
    std::ranges::stable_sort(kinds, std::greater(), [](const auto& kind) { return kind.second; });
    std::int64_t total = 0;
    std::vector<std::string> named;
    for (const auto& [kind, count] : kinds) {
        total += count;
        if (named.size() <= mostKinds)
            named.push_back(named.size() < mostKinds ? fmt::format("{} {}", count, kind) : "and others");
    }
    return fmt::format("left out {} ({})", counted(total, "other file", "other files"), join(named, ", "));
}

/// Counts the pictures below a folder that is read alone. A vast tree is not walked to its end.
Message noteOnSubFolders(TreeWalk& walk) {
    constexpr std::int64_t mostEntries = 20'000;
    const std::string folders =
        counted(static_cast<std::int64_t>(walk.waiting()), "sub-folder", "sub-folders");
    Findings below;
    while (walk.waiting() > 0 && below.entries < mostEntries)
        std::ignore = walk.readNext(below);
    if (below.pictures.empty() && walk.waiting() == 0 && below.unreadable.empty())
        return fmt::format("left out {} without pictures", folders);
    return {fmt::format("left out {} with {}{}", folders, walk.waiting() > 0 ? "at least " : "",
                        counted(std::ssize(below.pictures), "picture", "pictures")),
            {{{"recursive", true}, "reads them too"}}};
}

/// frame2 comes before frame10.
std::vector<std::string> inNaturalOrder(const std::vector<fs::path>& paths) {
    std::vector<std::pair<std::string, std::string>> keyed;
    keyed.reserve(paths.size());
    for (const fs::path& path : paths) {
        // With the lowest of letters between its parts, "a/b" comes before "a-b".
        std::string folder = path.parent_path();
        std::ranges::replace(folder, '/', '\1');
        keyed.emplace_back(std::move(folder), path);
    }
    std::ranges::sort(keyed, [](const auto& a, const auto& b) {
        return a.first != b.first ? ::strverscmp(a.first.c_str(), b.first.c_str()) < 0
                                  : ::strverscmp(a.second.c_str(), b.second.c_str()) < 0;
    });
    std::vector<std::string> ordered;
    ordered.reserve(keyed.size());
    for (auto& [folder, path] : keyed)
        ordered.push_back(std::move(path));
    return ordered;
}

} // namespace

FolderListing listPictures(const std::string& folder, bool recursive) {
    TreeWalk walk(folder);
    Findings found;
    if (const std::error_code error = walk.readNext(found))
        throw InputError(fmt::format("{}: cannot be read: {}", folder, error.message()));
    while (recursive && walk.waiting() > 0)
        std::ignore = walk.readNext(found);

    FolderListing listing{inNaturalOrder(found.pictures)};
    if (!found.others.empty())
        listing.notes.emplace_back(noteOnOthers(found.others));
    if (!found.unreadable.empty())
        listing.notes.emplace_back(
            fmt::format("left out {} that cannot be read, such as {}",
                        counted(std::ssize(found.unreadable), "sub-folder", "sub-folders"),
                        found.unreadable.front().string()));
    if (found.repeated > 0)
        listing.notes.emplace_back(fmt::format("left out {} to a folder that is read anyway",
                                               counted(found.repeated, "link", "links")));
    if (walk.waiting() > 0)
        listing.notes.push_back(noteOnSubFolders(walk));
    if (!listing.pictures.empty())
        return listing;

    Message refusal(folder + ": the folder holds no images");
    for (const Message& note : listing.notes) {
        std::ranges::copy(note.after("; ").parts, std::back_inserter(refusal.parts));
        std::ranges::copy(note.remedies, std::back_inserter(refusal.remedies));
    }
    throw ParamError(refusal);
}

} // namespace framerace
