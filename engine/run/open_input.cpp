#include "engine/run/open_input.h"

#include "engine/data/data_file.h"
#include "engine/media/camera_address.h"
#include "engine/media/cameras.h"
#include "engine/media/image_file.h"
#include "engine/media/video_source.h"
#include "engine/run/remote.h"
#include "engine/support/files.h"

#include <QStringConverter>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <utility>

namespace framerace {

namespace fs = std::filesystem;

namespace {

/// A data set or the generated input.
class DataSource final : public Source {
public:
    explicit DataSource(std::string input) : m_input(std::move(input)) {}

    SourceInfo info() const override { return {.name = fs::path(m_input).filename(), .frames = 1}; }

    std::optional<Frame> read(std::stop_token stop) override {
        if (m_read)
            return std::nullopt;
        Frame frame{.content = Generated(), .name = m_input};
        if (m_input != generatedInput)
            frame.content = readDataFile(m_input, stop);
        frame.captured = Clock::now();
        m_read = true;
        return frame;
    }

    void seek(std::int64_t /*index*/, std::stop_token /*stop*/) override { m_read = false; }

private:
    std::string m_input;
    bool m_read = false;
};

/// The reader of data sets takes these, or has the better words for why it cannot.
bool isTableName(const std::string& path) {
    constexpr std::array extensions{"csv",     "tsv", "arff", "npy",  "npz", "fvecs", "ivecs",
                                    "bvecs",   "gz",  "tgz",  "bz2",  "xz",  "zst",   "lz4",
                                    "z",       "zip", "tar",  "xlsx", "xls", "ods",   "parquet",
                                    "feather", "h5",  "hdf5", "mat",  "pkl", "rds"};
    return std::ranges::count(extensions, extensionOf(path)) > 0;
}

/// Data sets often have no extension, so any text that is not named as something else counts.
bool isText(const std::string& path) {
    const std::string start = readFile(path, 4096);
    return !isVideoName(path) &&
           (QStringConverter::encodingForData(start) || start.find('\0') == std::string::npos);
}

bool isDataSample(const std::string& input) {
    return std::ranges::count(dataSamples(), input) > 0;
}

Frame firstOf(Source& source, const std::string& input, std::stop_token stop) {
    if (auto frame = source.read(std::move(stop)))
        return *frame;
    throw InputError(input + ": there is no frame in it");
}

/// FFmpeg and OpenCV read numbered pictures by a name such as f_%04d.png, and a quoted f_*.png is not
/// expanded.
void refusePattern(const std::string& input) {
    const std::string name = fs::path(input).filename();
    const std::size_t percent = name.find('%');
    const std::size_t letter =
        percent == name.npos ? percent : name.find_first_not_of("0123456789", percent + 1);
    const bool pattern = (letter != name.npos && name[letter] == 'd') || name.find('*') != name.npos;
    if (std::error_code ignored;
        pattern && isImageName(input) && input.find("://") == input.npos && !fs::exists(input, ignored)) {
        const fs::path folder = fs::path(input).parent_path();
        throw InputError(input +
                         ": there is no such file; to read a series of pictures, name their folder: " +
                         (folder.empty() ? "." : folder.string()));
    }
}

bool holdsData(const std::string& input, std::optional<InputKind> kind) {
    std::error_code ignored;
    if (isDataSample(input))
        return true;
    if (isNetworkAddress(input) || parseCameraInput(input) || fs::is_directory(input, ignored))
        return false;
    // A pipe cannot be read twice, so its start is not looked at.
    if (fs::is_fifo(input, ignored))
        return kind == InputKind::Table;
    return !isImageFile(input) &&
           (isText(input) || isTableName(input) || (kind == InputKind::Table && !isVideoName(input)));
}

} // namespace

std::unique_ptr<Source> openInput(const std::string& input, const SourceOptions& options,
                                  std::optional<InputKind> kind) {
    if (input == generatedInput)
        return std::make_unique<DataSource>(input);
    if (isRemoteName(input))
        return holderOf(input, options.host).open(input, options, kind);
    refusePattern(input);
    if (!holdsData(input, kind))
        return openMedia(input, options);
    if (kind && kind != InputKind::Table)
        throwNotMedia(input);
    return std::make_unique<DataSource>(input);
}

Frame readFirstFrame(const std::string& input, std::stop_token stop) {
    return firstOf(*openInput(input), input, std::move(stop));
}

Frame readFirstFrame(const Job& job, std::stop_token stop) {
    SourceOptions options{.reading = job.reading, .host = job.host};
    if (job.reading.decoder == Decoder::Gpu)
        options.gpus = job.resources.gpus;
    return firstOf(*openInput(job.input, options, job.algorithm->input), job.input, std::move(stop));
}

bool isDataSet(const std::string& input) {
    if (isDataSample(input))
        return true;
    if (isRemoteName(input))
        return !isImageName(input) && !isVideoName(input) && !extensionOf(input).empty();
    if (std::error_code ignored; !fs::is_regular_file(input, ignored) || isImageFile(input))
        return false;
    if (isTableName(input))
        return true;
    const std::string start = readFile(input, 4096);
    return isText(input) && std::ranges::count_if(
                                start, [](char letter) { return std::strchr("0123456789,;\t", letter); }) > 3;
}

} // namespace framerace
