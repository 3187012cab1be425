#include "engine/algorithms/cascade/cascade_files.h"

#include "engine/support/files.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <list>
#include <mutex>

namespace framerace {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t maxCachedFiles = 32;

struct Listed {
    std::string_view file;
    const char* group;
    const char* title;
};

/// In the order of the picker. OpenCV has spelt "licence" in both ways.
constexpr Listed listedCascades[] = {
    {"haarcascade_frontalface_default", "Faces", "Frontal face"},
    {"haarcascade_frontalface_alt", "Faces", "Frontal face, alternative"},
    {"haarcascade_frontalface_alt2", "Faces", "Frontal face, alternative 2"},
    {"haarcascade_frontalface_alt_tree", "Faces", "Frontal face, stage tree"},
    {"lbpcascade_frontalface", "Faces", "Frontal face, LBP"},
    {"lbpcascade_frontalface_improved", "Faces", "Frontal face, improved LBP"},
    {"haarcascade_profileface", "Faces", "Face in profile"},
    {"lbpcascade_profileface", "Faces", "Face in profile, LBP"},
    {"haarcascade_eye", "Eyes and smiles", "Eye"},
    {"haarcascade_eye_tree_eyeglasses", "Eyes and smiles", "Eye, also behind glasses"},
    {"haarcascade_lefteye_2splits", "Eyes and smiles", "Left eye"},
    {"haarcascade_righteye_2splits", "Eyes and smiles", "Right eye"},
    {"haarcascade_smile", "Eyes and smiles", "Smile"},
    {"haarcascade_fullbody", "Bodies", "Whole body"},
    {"haarcascade_upperbody", "Bodies", "Upper body"},
    {"haarcascade_lowerbody", "Bodies", "Lower body"},
    {"haarcascade_frontalcatface", "Cats", "Cat's face"},
    {"haarcascade_frontalcatface_extended", "Cats", "Cat's face, extended features"},
    {"lbpcascade_frontalcatface", "Cats", "Cat's face, LBP"},
    {"haarcascade_russian_plate_number", "Things", "Russian number plate"},
    {"haarcascade_licence_plate_rus_16stages", "Things", "Russian number plate, 16 stages"},
    {"haarcascade_license_plate_rus_16stages", "Things", "Russian number plate, 16 stages"},
    {"lbpcascade_silverware", "Things", "Cutlery, LBP"},
};

const Listed* listingOf(const std::string& value) {
    return std::ranges::find(listedCascades, value, &Listed::file);
}

struct Version {
    fs::path path;
    fs::file_time_type modified;
    std::uintmax_t bytes = 0;

    bool operator==(const Version&) const = default;
};

struct Cached {
    Version version;
    Cascade cascade;
};

/// A file in the working folder wins over a stock file of the same name.
std::string pathOf(const std::string& value) {
    std::error_code ignored;
    if (fs::exists(value, ignored) || value.find('/') != std::string::npos)
        return value;
    for (const char* extension : {".xml", ""})
        if (std::string stock = dataPath("cascades/" + value + extension);
            fs::is_regular_file(stock, ignored))
            return stock;
    throw InputError(fmt::format("{}: there is no such file, and no stock cascade of that name in {}", value,
                                 dataPath("cascades")));
}

std::string shortName(const std::string& value) {
    std::string name = fs::path(value).filename();
    for (const std::string_view extension : {".gz", ".xml"})
        if (name.size() > extension.size() && name.ends_with(extension))
            name.erase(name.size() - extension.size());
    if (constexpr std::string_view prefix = "haarcascade_"; name.starts_with(prefix))
        return name.substr(prefix.size());
    if (constexpr std::string_view prefix = "lbpcascade_"; name.starts_with(prefix))
        return "lbp_" + name.substr(prefix.size());
    return name;
}

} // namespace

std::vector<std::string> stockCascades() {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(dataPath("cascades"), ignored))
        if (entry.path().extension() == ".xml")
            names.push_back(entry.path().stem());
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(listingOf(name), name); });
    return names;
}

StockName stockCascadeName(const std::string& value) {
    const Listed* listed = listingOf(value);
    return listed == std::end(listedCascades) ? StockName() : StockName{listed->group, listed->title};
}

CascadeFile openCascade(const std::string& value) {
    static std::mutex mutex;
    static std::list<Cached> cache; // The most recently used first.

    const std::string path = pathOf(value);
    std::error_code ignored; // Loading reports what is wrong with the file.
    const Version version{fs::absolute(path, ignored), fs::last_write_time(path, ignored),
                          fs::file_size(path, ignored)};
    {
        const std::scoped_lock lock(mutex);
        if (const auto found = std::ranges::find(cache, version, &Cached::version); found != cache.end()) {
            cache.splice(cache.begin(), cache, found);
            return {path, found->cascade};
        }
    }
    // Without the lock, so that a running stream does not wait while the picker reads other files.
    const Cascade cascade = Cascade::load(path);
    const std::scoped_lock lock(mutex);
    cache.remove_if([&](const Cached& entry) { return entry.version.path == version.path; });
    cache.push_front({version, cascade});
    if (cache.size() > maxCachedFiles)
        cache.pop_back();
    return {path, cascade};
}

std::vector<std::string> cascadeLabels(const std::vector<std::string>& values) {
    std::vector<std::string> labels;
    for (const std::string& value : values) {
        const std::string name = shortName(value);
        const bool taken = std::ranges::find(labels, name) != labels.end();
        labels.push_back(taken ? fmt::format("{} ({})", name, labels.size() + 1) : name);
    }
    return labels;
}

} // namespace framerace
