#include "engine/run/export.h"

#include "engine/media/image_file.h"
#include "engine/run/open_input.h"
#include "engine/run/pipeline.h"
#include "engine/run/report.h"
#include "engine/run/video_writer.h"
#include "engine/support/files.h"
#include "engine/support/match.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace framerace {

namespace fs = std::filesystem;

namespace {

class TableWriter final : public ResultWriter {
public:
    explicit TableWriter(const std::string& path) : m_file(path), m_csv(extensionOf(path) == "csv") {}

    void write(const Result& result) override {
        if (!m_csv) {
            m_file.append(toJsonLine(result) + "\n");
            return;
        }
        // A recording can see the algorithm change.
        if (const std::string header = csvHeader(result); header != m_header)
            m_file.append(m_header = header);
        m_file.append(toCsvRows(result));
    }

    void finish() override { m_file.commit(); }

private:
    PendingFile m_file;
    bool m_csv;
    std::string m_header;
};

/// Each picture appears as soon as it is whole.
class PictureWriter final : public ResultWriter {
public:
    PictureWriter(const std::string& path, bool folder, WriterOptions options)
        : m_path(path), m_folder(folder), m_options(std::move(options)) {}

    void write(const Result& result) override {
        const std::string path = pathFor(result.input.frame);
        checkOutputPath(path, m_options.inputs);
        for (const std::string& input : m_options.inputs)
            if (std::error_code ignored;
                fs::equivalent(fs::absolute(path).parent_path(), input, ignored) && fs::exists(path, ignored))
                throw InputError(path + ": is in the input folder, and would be overwritten");
        writeImage(pictureOf(result).view(), path);
    }

    void finish() override {}

private:
    Image pictureOf(const Result& result) const {
        const auto annotated = [&] { return annotate(result, m_options.style); };
        if (!m_options.bareMasks)
            return annotated();
        return match(
            result.output, [](const Mask& mask) { return mask.pixels; },
            [](const Picture& picture) { return picture.pixels; },
            [&](const Detections&) { return annotated(); }, [&](const Numbers&) { return annotated(); },
            [&](const Labels&) { return annotated(); });
    }

    std::string pathFor(const Frame& frame) {
        const std::int64_t number = m_count++;
        if (!m_folder && !m_options.several)
            return m_path;
        if (!m_folder)
            return m_path.parent_path() /
                   fmt::format("{}-{:06}{}", m_path.stem().string(), number, m_path.extension().string());

        std::string stem = fs::path(frame.name).stem();
        std::ranges::replace(stem, ':', '-');
        if (!isImageName(frame.name))
            stem += fmt::format("-{:06}", frame.index);
        // a.jpg and a.png must not share an output.
        std::string name = stem;
        for (int copy = 2; !m_taken.insert(name).second; ++copy)
            name = fmt::format("{}-{}", stem, copy);
        return m_path / (name + ".png");
    }

    fs::path m_path;
    bool m_folder;
    WriterOptions m_options;
    std::int64_t m_count = 0;
    std::set<std::string> m_taken;
};

} // namespace

std::unique_ptr<ResultWriter> makeWriter(const std::string& path, const WriterOptions& options) {
    std::error_code error;
    if (path.ends_with('/') || fs::is_directory(path, error)) {
        if (fs::create_directories(path, error); error)
            throw InputError(fmt::format("{}: cannot be made: {}", path, error.message()));
        return std::make_unique<PictureWriter>(path, true, options);
    }
    checkOutputPath(path, options.inputs);
    const std::string extension = extensionOf(path);
    if (extension == "csv" || extension == "jsonl")
        return std::make_unique<TableWriter>(path);
    if (extension == "mp4" || extension == "avi" || extension == "mkv" || extension == "mov")
        return makeVideoWriter(path, options);
    if (canWriteImage(path))
        return std::make_unique<PictureWriter>(path, false, options);
    throw InputError(path +
                     ": the extension names no known output; use .png, .pgm, .jpg, .csv, .jsonl, .mp4, "
                     ".avi, .mkv or .mov, or end a folder's name with /");
}

std::vector<std::string> exportAll(const Job& job, const std::string& path, const OverlayStyle& style,
                                   const std::function<void(std::int64_t, std::int64_t)>& progress,
                                   std::stop_token stop) {
    Pipeline pipeline(job);
    const auto source = openInput(job.input, {job.reading, pipeline.hostMemory()}, job.algorithm->input);
    const SourceInfo info = source->info();
    if (info.kind == SourceKind::Camera)
        throw InputError(job.input + ": a camera has no end to export to; record it instead");
    const auto writer = makeWriter(
        path,
        {.style = style, .several = info.kind != SourceKind::Still, .fps = info.fps, .inputs = filesOf(job)});

    std::vector<std::string> skipped;
    std::int64_t done = 0;
    const auto write = [&](const Result& result) {
        writer->write(result);
        ++done;
        if (progress)
            progress(done, info.frames > 0 ? std::max(done, info.frames) : 0);
    };
    pipeline.run(*source, {write, [&](const std::string& message) { skipped.push_back(message); }}, stop);
    writer->finish();
    return skipped;
}

} // namespace framerace
