#include "engine/run/picture_writer.h"

#include "engine/media/image_file.h"
#include "engine/support/match.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace framerace {

namespace fs = std::filesystem;

namespace {

/// The same for every name of a file, links included.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> idOf(const fs::path& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(FileId(status.st_dev, status.st_ino))
                                              : std::nullopt;
}

/// Knows which files a picture must not replace. A check takes no longer for many inputs than for one.
class InputGuard {
public:
    explicit InputGuard(const WriterOptions& options)
        : m_recursive(options.recursive), m_overwrite(options.overwrite) {
        for (const std::string& input : options.inputs) {
            std::error_code ignored;
            const auto id = idOf(input);
            if (id && fs::is_directory(input, ignored)) {
                m_folders.insert(id);
                addLinksIn(input);
            } else if (id) {
                addFile(input);
            }
        }
    }

    /// Throws InputError. `frame` is the one whose picture it is, which may be a link to anywhere.
    void check(const fs::path& path, bool derived, const Frame& frame) const {
        const auto id = idOf(path);
        if (!id)
            return;
        std::error_code ignored;
        const fs::path named = fs::canonical(fs::absolute(path).parent_path(), ignored);
        const fs::path real = fs::canonical(path, ignored).parent_path();
        if (m_files.contains(id) || id == idOf(frame.name) || isRead(named) || isRead(real))
            throw InputError(path.string() + ": is also an input, and would be overwritten");
        if (derived && !m_overwrite && (m_homes.contains(idOf(named)) || m_homes.contains(idOf(real))))
            throw ParamError({path.string() + ": is in an input's folder, and would be overwritten",
                              {{{"overwrite", true}, "replaces such files"}}});
    }

private:
    void addFile(const fs::path& file) {
        std::error_code ignored;
        m_files.insert(idOf(file));
        m_homes.insert(
            {idOf(fs::absolute(file).parent_path()), idOf(fs::canonical(file, ignored).parent_path())});
    }

    /// The pictures that the folder's links lead to are inputs too, wherever they lie.
    void addLinksIn(const fs::path& folder) {
        std::error_code error;
        for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                                    error);
             !error && entry != end(entry); entry.increment(error)) {
            if (!m_recursive)
                entry.disable_recursion_pending();
            if (std::error_code ignored; entry->is_symlink(ignored) && entry->is_regular_file(ignored))
                addFile(entry->path());
        }
    }

    /// True if every picture in the folder is an input.
    bool isRead(fs::path folder) const {
        while (m_recursive && !m_folders.contains(idOf(folder)) && folder.has_relative_path())
            folder = folder.parent_path();
        return m_folders.contains(idOf(folder));
    }

    bool m_recursive;
    bool m_overwrite;
    std::set<std::optional<FileId>> m_files;
    std::set<std::optional<FileId>> m_folders;
    std::set<std::optional<FileId>> m_homes; ///< The folders that hold `m_files`.
};

class PictureWriter final : public ResultWriter {
public:
    PictureWriter(const std::string& path, bool folder, WriterOptions options)
        : m_path(path), m_folder(folder), m_options(std::move(options)), m_guard(m_options) {
        for (const std::string& input : m_options.inputs)
            if (std::error_code ignored;
                m_options.recursive && (isRemoteName(input) || fs::is_directory(input, ignored)))
                m_trees.push_back(fs::path(input).lexically_normal());
    }

    void write(const Result& result) override { save(result, pathFor(result.input.frame)); }
    void finish() override {}

    Step plan(const Frame& frame) override {
        const std::string path = pathFor(frame);
        return {path, [this, path](const Result& result) {
                    save(result, path);
                    return Delivery();
                }};
    }

private:
    void save(const Result& result, const std::string& path) const {
        const Image* bare = m_options.bareMasks ? barePictureOf(result.output) : nullptr;
        const Image picture = bare != nullptr ? *bare : annotate(result, m_options.style);
        if (m_folder && !m_trees.empty())
            makeFolder(fs::path(path).parent_path());
        writeImage(picture.view(), path);
    }

    std::string pathFor(const Frame& frame) {
        fs::path path = m_path;
        if (m_folder)
            path /= nameFor(frame) + ".png";
        else if (m_options.several)
            path.replace_filename(
                fmt::format("{}-{:06}{}", m_path.stem().string(), m_count++, m_path.extension().string()));
        m_guard.check(path, path != m_path, frame);
        return path;
    }

    /// Where the file lies below the folder that it was found in.
    fs::path subFolderOf(const std::string& file) const {
        for (const fs::path& tree : m_trees)
            if (const fs::path below = fs::path(file).lexically_normal().lexically_relative(tree);
                !below.empty() && *below.begin() != "..")
                return below.parent_path();
        return {};
    }

    std::string nameFor(const Frame& frame) {
        std::string stem =
            fs::path(frame.name.substr(isRemoteName(frame.name) ? remotePrefix.size() : 0)).stem();
        std::ranges::replace(stem, ':', '-');
        if (frame.page || !isImageName(frame.name))
            stem += fmt::format("-{:06}", frame.page ? *frame.page : frame.index);
        stem = subFolderOf(frame.name) / stem;
        // a.jpg and a.png must not share an output.
        std::string name = stem;
        while (!m_taken.insert(name).second)
            name = fmt::format("{}-{}", stem, ++m_copies[stem] + 1);
        return name;
    }

    fs::path m_path;
    bool m_folder;
    WriterOptions m_options;
    InputGuard m_guard;
    std::vector<fs::path> m_trees;
    std::int64_t m_count = 0;
    std::set<std::string> m_taken;
    std::map<std::string, int> m_copies;
};

} // namespace

std::unique_ptr<ResultWriter> makePictureWriter(const std::string& path, bool folder,
                                                const WriterOptions& options) {
    return std::make_unique<PictureWriter>(path, folder, options);
}

const Image* barePictureOf(const Output& output) {
    using Bare = const Image*;
    return match(
        output, [](const Mask& mask) -> Bare { return &mask.pixels; },
        [](const Picture& picture) -> Bare { return &picture.pixels; },
        [](const Detections&) -> Bare { return nullptr; }, [](const Numbers&) -> Bare { return nullptr; },
        [](const Labels&) -> Bare { return nullptr; });
}

} // namespace framerace
