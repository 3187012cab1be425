#include "engine/worker/server/store.h"

#include <QStandardPaths>
#include <QUuid>
#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <set>

namespace framerace::worker {

namespace fs = std::filesystem;

namespace {

constexpr auto previewEnding = ".growing";

std::string digestIn(const Json& json, const char* key) {
    auto digest = unpack<std::string>(json, key);
    expect(isDigest(digest), "a digest is not well formed");
    return digest;
}

fs::path nameIn(const Json& file) {
    fs::path name = unpack<std::string>(file, "name");
    expect(name.is_relative() && name.has_filename() && std::count(name.begin(), name.end(), "..") == 0,
           "a file's name leads out of its folder");
    return name;
}

[[noreturn]] void throwCannotStore(const fs::path& root, std::error_code cause) {
    const bool full = cause.value() == ENOSPC || cause.value() == EDQUOT;
    throw UnavailableError(
        fmt::format("{}: {}{}", root.string(), cause.message(),
                    full ? "; make room there, or set XDG_CACHE_HOME there to a larger disk" : ""));
}

} // namespace

fs::path Store::defaultRoot() {
    return fs::path(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation).toStdString()) /
           "framerace/worker";
}

Store::Store(fs::path root)
    : m_root(std::move(root)),
      m_ownSuffix('.' + QUuid::createUuid().toString(QUuid::Id128).toStdString()),
      m_tidier([this](const std::stop_token& stop) { tidy(stop); }) {}

fs::path Store::partialPath(const std::string& digest) const {
    return m_root / "files" / (digest + m_ownSuffix);
}

Json Store::folder(const Json& body) {
    const fs::path folder = m_root / "folders" / digestIn(body, "key");
    const Json& files = listOf(partOf(body, "files"));
    const std::scoped_lock lock(m_mutex);
    try {
        if (fs::create_directories(m_root / "files"))
            fs::permissions(m_root, fs::perms::owner_all);
        Json missing = Json::array();
        std::set<std::string> seen;
        for (std::size_t index = 0; index < files.size() && !fs::exists(folder); ++index)
            if (const std::string digest = digestIn(files[index], "digest");
                seen.insert(digest).second && !fs::exists(m_root / "files" / digest))
                missing.push_back({{"file", index}, {"have", m_partials[digest].bytes}});
        if (!missing.empty())
            return {{"missing", missing}};

        if (!fs::exists(folder)) {
            const fs::path unfinished = folder.string() + m_ownSuffix;
            fs::remove_all(unfinished);
            fs::create_directories(unfinished);
            for (const Json& file : files) {
                const fs::path content = m_root / "files" / digestIn(file, "digest");
                const fs::path name = unfinished / nameIn(file);
                fs::create_directories(name.parent_path());
                std::error_code unsupported;
                if (fs::create_hard_link(content, name, unsupported); unsupported)
                    fs::copy_file(content, name);
            }
            std::error_code overtaken; // Another worker may have made the same folder meanwhile.
            fs::rename(unfinished, folder, overtaken);
            fs::remove_all(unfinished);
        }
        fs::last_write_time(folder, fs::file_time_type::clock::now());
        return {{"folder", folder.string()}};
    } catch (const fs::filesystem_error& error) {
        throwCannotStore(m_root, error.code());
    }
}

bool Store::isGrowing(const std::string& path) {
    return fs::path(path).parent_path().extension() == previewEnding;
}

std::string Store::preview(const std::string& digest, const Json& file) {
    const fs::path folder = m_root / "folders" / (digest + m_ownSuffix + previewEnding);
    const fs::path path = folder / nameIn(file);
    std::error_code unsupported; // The path is then of no use, which costs only speed.
    if (fs::create_directories(folder, unsupported))
        m_previews.push_back(folder);
    fs::create_hard_link(partialPath(digest), path, unsupported);
    return path;
}

void Store::write(const std::string& digest, std::uint64_t offset, std::string_view bytes) {
    std::error_code absent;
    std::ofstream file(partialPath(digest),
                       fs::exists(partialPath(digest), absent) ? std::ios::in : std::ios::out);
    file.seekp(static_cast<std::streamoff>(offset));
    file << bytes;
    file.close();
    if (file)
        return;
    const std::error_code cause(errno, std::generic_category());
    std::error_code ignored;
    fs::remove(partialPath(digest), ignored);
    m_partials.erase(digest);
    throwCannotStore(m_root, cause);
}

Json Store::put(const Json& body) {
    const std::string digest = digestIn(body, "digest");
    const Json::binary_t& chunk = bytesIn(partOf(body, "bytes"));
    const std::string_view bytes(reinterpret_cast<const char*>(chunk.data()), chunk.size());
    const auto offset = unpack<std::uint64_t>(body, "offset");
    const auto size = unpack<std::uint64_t>(body, "size");
    expect(offset <= size && bytes.size() <= size - offset, "a chunk lies outside its file");
    const std::scoped_lock lock(m_mutex);
    const auto partial = m_partials.find(digest);
    if (partial != m_partials.end() && body.contains("preview")) {
        write(digest, offset, bytes);
        return preview(digest, body["preview"]);
    }
    // Two uploads may carry the same content, and then the one that is ahead counts.
    if (partial == m_partials.end() || partial->second.bytes != offset)
        return true;
    write(digest, offset, bytes);
    partial->second.digest.add(bytes);
    partial->second.bytes += bytes.size();
    if (partial->second.bytes < size)
        return true;

    const bool whole = partial->second.digest.text() == digest;
    m_partials.erase(partial);
    if (!whole) {
        fs::remove(partialPath(digest));
        throw InputError("it was changed while it was being sent");
    }
    fs::rename(partialPath(digest), m_root / "files" / digest);
    return true;
}

void Store::abandon() {
    const std::scoped_lock lock(m_mutex);
    std::error_code ignored;
    for (const auto& [digest, partial] : m_partials)
        fs::remove(partialPath(digest), ignored);
    m_partials.clear();
    for (const fs::path& folder : m_previews)
        fs::remove_all(folder, ignored);
}

void Store::tidy(const std::stop_token& stop) const {
    constexpr std::time_t day = std::time_t{24} * 60 * 60;
    const auto removeIf = [&](const char* name, const auto& isStale) {
        std::error_code ignored;
        for (fs::directory_iterator entry(m_root / name, ignored);
             entry != fs::directory_iterator() && !stop.stop_requested(); entry.increment(ignored))
            if (struct stat status{}; ::lstat(entry->path().c_str(), &status) == 0 && isStale(status))
                fs::remove_all(entry->path(), ignored);
    };
    const std::time_t now = std::time(nullptr);
    for (const char* name : {"folders", "programs"})
        removeIf(name, [&](const struct stat& status) { return now - status.st_mtime > 14 * day; });
    for (const char* name : {"files", "parts"})
        removeIf(name, [&](const struct stat& status) {
            return status.st_nlink == 1 && now - status.st_mtime > day;
        });
}

} // namespace framerace::worker
