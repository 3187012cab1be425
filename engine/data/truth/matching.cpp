// Decides which entry belongs to which picture.

#include "engine/data/truth.h"
#include "engine/support/text.h"

#include <QStringList>
#include <fmt/format.h>

#include <filesystem>
#include <set>

namespace framerace {

namespace {

/// A path from its end: the name without its extension, then each folder above it.
struct PathFromEnd {
    explicit PathFromEnd(const std::string& path) {
        const QString plain = QString::fromStdString(path).replace('\\', '/');
        const QStringList steps =
            plain.normalized(QString::NormalizationForm_C).split('/', Qt::SkipEmptyParts);
        name = steps.value(steps.size() - 1);
        const qsizetype dot = name.lastIndexOf('.');
        stem = (dot > 0 ? name.left(dot) : name).toLower();
        // Data sets keep pictures and labels in twin trees, which differ in these folders.
        static const QStringList twins{".", "..", "images", "labels", "jpegimages", "annotations"};
        for (qsizetype at = steps.size() - 2; at >= 0; --at)
            if (!twins.contains(steps[at].toLower()))
                folders << steps[at].toLower();
    }

    /// Higher is better. The stems are taken to agree.
    int likeness(const PathFromEnd& other) const {
        const auto shared = std::ranges::mismatch(folders, other.folders).in1 - folders.begin();
        return 1 + 4 * static_cast<int>(shared) +
               (name == other.name                                   ? 2
                : name.compare(other.name, Qt::CaseInsensitive) == 0 ? 1
                                                                     : 0);
    }

    QString name;
    QString stem;
    QStringList folders;
};

std::string wholePath(const std::filesystem::path& path) {
    std::error_code unknown;
    return std::filesystem::absolute(path, unknown).lexically_normal();
}

std::string fileNameOf(const std::string& path) {
    return PathFromEnd(path).name.toStdString();
}

class Matcher {
public:
    Matcher(const Truth& truth, const std::vector<PictureName>& pictures)
        : m_truth(truth), m_pictures(pictures), m_claims(pictures.size()) {
        for (std::size_t index = 0; index < pictures.size(); ++index) {
            const auto [known, fresh] = m_byPath.try_emplace(wholePath(pictures[index].path), m_files.size());
            if (fresh) {
                m_files.push_back({PathFromEnd(known->first), {}});
                m_byStem.emplace(m_files.back().path.stem, known->second);
                m_folders.insert(m_files.back().path.folders);
            }
            m_files[known->second].frames.emplace(pictures[index].frame, index);
        }
    }

    MatchedTruth match() {
        const bool inPlace = std::ranges::any_of(
            m_truth.entries, [&](const TruthEntry& entry) { return m_byPath.contains(placeOf(entry)); });
        // If some label files lie with these pictures, those elsewhere are for others of the same names.
        const auto isNear = [&](const TruthEntry& entry) {
            return m_folders.contains(PathFromEnd(wholePath(entry.file)).folders);
        };
        const bool onlyNear = hasOwnFiles() && std::ranges::any_of(m_truth.entries, isNear);
        for (std::size_t index = 0; index < m_truth.entries.size(); ++index)
            if (!onlyNear || isNear(m_truth.entries[index]))
                claimFor(index, inPlace);

        MatchedTruth matched{.pictures = std::vector<std::optional<TruthEntry>>(m_pictures.size())};
        std::vector<bool> used(m_truth.entries.size());
        for (std::size_t index = 0; index < m_pictures.size(); ++index) {
            const Claim& claim = m_claims[index];
            if (claim.likeness == 0)
                continue;
            if (claim.rival) {
                m_doubts.push_back(fmt::format("{} fits both {} and {}", m_pictures[index].path,
                                               describe(claim.entry), describe(*claim.rival)));
                continue;
            }
            matched.pictures[index] = m_truth.entries[claim.entry];
            used[claim.entry] = true;
        }
        std::optional<std::size_t> firstUnused;
        for (std::size_t index = 0; index < used.size(); ++index) {
            if (used[index])
                continue;
            matched.unused.push_back(m_truth.entries[index]);
            firstUnused = firstUnused.value_or(index);
        }
        report(matched, firstUnused);
        return matched;
    }

private:
    /// What is added to the likeness of a name, for the way in which it was found.
    static constexpr int byOwnFile = 1 << 29;
    static constexpr int byWholePath = 1 << 28;

    struct File {
        PathFromEnd path;
        std::map<std::optional<std::int64_t>, std::size_t> frames; ///< Places in m_pictures.
    };
    struct Claim {
        int likeness = 0;
        std::size_t entry = 0;
        std::optional<std::size_t> rival; ///< Another entry that fits as well.
    };

    /// The path that the entry names, seen from its file.
    static std::string placeOf(const TruthEntry& entry) {
        return wholePath(std::filesystem::path(entry.file).parent_path() / entry.picture);
    }

    bool hasOwnFiles() const {
        return m_truth.format == TruthFormat::Voc || m_truth.format == TruthFormat::Yolo;
    }

    /// A label file too damaged to be known as one must not make its picture count as empty.
    void refuseUnreadLabels(const MatchedTruth& matched) const {
        namespace fs = std::filesystem;
        std::set<fs::path> folders;
        for (const std::optional<TruthEntry>& entry : matched.pictures)
            if (entry)
                folders.insert(fs::path(entry->file).parent_path());
        std::set<fs::path> read;
        for (const TruthEntry& entry : m_truth.entries)
            read.insert(entry.file);
        for (std::size_t index = 0; index < m_pictures.size(); ++index) {
            if (matched.pictures[index])
                continue;
            for (const fs::path& folder : folders) {
                const fs::path file =
                    folder / fs::path(m_pictures[index].path).filename().replace_extension("txt");
                if (std::error_code absent; !read.contains(file) && fs::exists(file, absent))
                    throw InputError(file.string() + ", line 1: a YOLO box is a class, a centre's x and y, a "
                                                     "width and a height, with spaces between them");
            }
        }
    }

    std::string describe(std::size_t index) const {
        const TruthEntry& entry = m_truth.entries[index];
        return entry.picture == entry.file
                   ? entry.file
                   : fmt::format("{} ({}, line {})", entry.picture, entry.file, entry.line);
    }

    void claimFor(std::size_t index, bool inPlace) {
        const TruthEntry& entry = m_truth.entries[index];
        // The name within a VOC file is often stale, and its tools go by the name of the file itself.
        if (hasOwnFiles() && claimByName(index, wholePath(entry.file), byOwnFile))
            return;
        const std::string place = placeOf(entry);
        if (const auto file = m_byPath.find(place); file != m_byPath.end())
            return claim(index, m_files[file->second], byWholePath);
        // If the paths lead to these pictures, one that leads to another picture means that other one.
        if (std::error_code absent; !inPlace || !std::filesystem::exists(place, absent))
            claimByName(index, entry.picture, 0);
    }

    /// False if no picture has the name.
    bool claimByName(std::size_t index, const std::string& name, int bonus) {
        const PathFromEnd path(name);
        auto [first, last] = m_byStem.equal_range(path.stem);
        if (first == last) // What looked like an extension may be part of the name.
            std::tie(first, last) = m_byStem.equal_range(path.name.toLower());
        std::vector<std::size_t> best;
        int most = 0;
        for (; first != last; ++first) {
            const int likeness = path.likeness(m_files[first->second].path);
            if (likeness > most)
                best.clear();
            if (most = std::max(most, likeness); likeness == most)
                best.push_back(first->second);
        }
        if (best.size() == 1)
            claim(index, m_files[best.front()], most + bonus);
        else if (!best.empty())
            m_doubts.push_back(fmt::format("{} fits {} pictures", describe(index), best.size()));
        return !best.empty();
    }

    void claim(std::size_t index, const File& file, int likeness) {
        const std::optional<std::int64_t>& frame = m_truth.entries[index].frame;
        const auto picture =
            frame && file.frames.begin()->first ? file.frames.find(frame) : file.frames.begin();
        if (picture == file.frames.end())
            return;
        Claim& claim = m_claims[picture->second];
        if (likeness > claim.likeness)
            claim = {likeness, index, std::nullopt};
        else if (likeness == claim.likeness)
            claim.rival = index;
    }

    void report(MatchedTruth& matched, std::optional<std::size_t> firstUnused) const {
        const std::string& path = m_truth.path;
        if (matched.unused.size() == m_truth.entries.size())
            throw InputError(
                fmt::format("{}: no entry matches a picture; {}", path,
                            !m_doubts.empty() ? m_doubts.front()
                            : !firstUnused || m_pictures.empty()
                                ? "there are none"
                                : fmt::format("the first entry is for {}, and the first picture is {}",
                                              fileNameOf(m_truth.entries[*firstUnused].picture),
                                              fileNameOf(m_pictures[0].path))));
        matched.notes = m_truth.notes;
        if (!m_doubts.empty())
            matched.notes.push_back(fmt::format(
                "{}: left out {}; {}", path, counted(std::ssize(m_doubts), "doubtful name", "doubtful names"),
                m_doubts.front()));
        if (firstUnused)
            matched.notes.push_back(
                fmt::format("{}: {} no picture, such as {}", path,
                            counted(std::ssize(matched.unused), "entry matches", "entries match"),
                            describe(*firstUnused)));

        const auto bare = std::ranges::find_if(matched.pictures, [](const auto& entry) { return !entry; });
        if (bare == matched.pictures.end())
            return;
        // YOLO gives a picture without objects no file. Everywhere else, nobody has looked at it.
        const bool empty =
            m_truth.format == TruthFormat::Yolo && m_doubts.empty() && std::filesystem::is_directory(path);
        if (empty)
            refuseUnreadLabels(matched);
        const PictureName& first = m_pictures[bare - matched.pictures.begin()];
        const std::string example =
            fileNameOf(first.path) + (first.frame ? fmt::format(" frame {}", *first.frame) : "");
        std::int64_t count = 0;
        for (std::size_t index = 0; index < m_pictures.size(); ++index) {
            count += matched.pictures[index] ? 0 : 1;
            if (empty && !matched.pictures[index])
                matched.pictures[index] = TruthEntry{.picture = m_pictures[index].path};
        }
        matched.notes.push_back(
            fmt::format("{}: {}, such as {}", path,
                        empty ? counted(count, "picture has no label file and counts as empty",
                                        "pictures have no label file and count as empty")
                              : counted(count, "picture has no entry and is not scored",
                                        "pictures have no entry and are not scored"),
                        example));
    }

    const Truth& m_truth;
    const std::vector<PictureName>& m_pictures;
    std::vector<File> m_files;
    std::map<std::string, std::size_t> m_byPath; ///< Places in m_files.
    std::multimap<QString, std::size_t> m_byStem;
    std::set<QStringList> m_folders; ///< Those of the pictures, as in PathFromEnd.
    std::vector<Claim> m_claims;     ///< For each picture.
    std::vector<std::string> m_doubts;
};

} // namespace

MatchedTruth matchTruth(const Truth& truth, const std::vector<PictureName>& pictures) {
    return Matcher(truth, pictures).match();
}

} // namespace framerace
