#include "engine/run/export.h"

#include "engine/data/libsvm_export.h"
#include "engine/media/image_file.h"
#include "engine/run/batch.h"
#include "engine/run/picture_writer.h"
#include "engine/run/report.h"
#include "engine/run/video_writer.h"
#include "engine/support/files.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace framerace {

namespace fs = std::filesystem;

namespace {

enum class OutputKind { Folder, Table, Video, Picture };

OutputKind outputKindOf(const std::string& path) {
    const std::string extension = extensionOf(path);
    if (std::error_code ignored; path.ends_with('/') || fs::is_directory(path, ignored))
        return OutputKind::Folder;
    if (extension == "csv" || extension == "jsonl" || extension == "svm")
        return OutputKind::Table;
    if (extension == "mp4" || extension == "avi" || extension == "mkv" || extension == "mov")
        return OutputKind::Video;
    if (canWriteImage(path))
        return OutputKind::Picture;
    throw InputError(path.empty()
                         ? "the output's name is empty"
                         : path + ": the extension names no known output; use .png, .pgm, .jpg, .csv, "
                                  ".jsonl, .svm, .mp4, .avi, .mkv or .mov, or end a folder's name with /");
}

class TableWriter final : public ResultWriter {
public:
    explicit TableWriter(const std::string& path) : m_file(path), m_path(path), m_format(extensionOf(path)) {}

    void write(const Result& result) override { format(result)(); }
    void finish() override { m_file.commit(); }
    Step plan(const Frame& /*frame*/) override {
        return {.prepare = [this](const Result& result) { return format(result); }};
    }

private:
    std::string rowsOf(const Result& result) const {
        if (m_format != "svm")
            return m_format == "csv" ? toCsvRows(result) : toJsonLine(result) + "\n";
        if (!std::holds_alternative<Labels>(result.output))
            throw InputError(m_path + ": only the queries of a data set can be written as LIBSVM text");
        if (result.input.data.problem().withheld)
            throw InputError(m_path + ": the rows are too large to be fetched from the server");
        return formatQueries(result.input.data.problem());
    }

    Delivery format(const Result& result) {
        return [this, header = m_format == "csv" ? csvHeader(result) : "", rows = rowsOf(result)] {
            if (header != m_header) // A recording can see the algorithm change.
                m_file.append(m_header = header);
            m_file.append(rows);
        };
    }

    PendingFile m_file;
    std::string m_path;
    std::string m_format;
    std::string m_header;
};

/// An algorithm does not declare the kind of its output, so it is tried on a small blank picture.
bool givesBarePictures(Job job) {
    if (job.algorithm->input != InputKind::Picture)
        return false;
    Image blank({16, 16}, 3);
    std::fill_n(blank.data(), blank.bytes(), 0);
    job.framing = {};
    job.backend = backendOf({.algorithm = job.algorithm}, false).id;
    try {
        return barePictureOf(Runner().run(job, makeInput({.content = blank}, job)).output) != nullptr;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

std::unique_ptr<ResultWriter> makeWriter(const std::string& path, const WriterOptions& options) {
    const OutputKind kind = outputKindOf(path);
    if (kind == OutputKind::Folder)
        makeFolder(path);
    else
        checkOutputPath(path, options.inputs);
    if (kind == OutputKind::Table)
        return std::make_unique<TableWriter>(path);
    if (kind == OutputKind::Video)
        return makeVideoWriter(path, options);
    return makePictureWriter(path, kind == OutputKind::Folder, options);
}

Outputs::Outputs(std::vector<std::string> paths, WriterOptions options)
    : m_paths(std::move(paths)), m_options(std::move(options)) {
    std::set<fs::path> places;
    for (const std::string& path : m_paths) {
        outputKindOf(path);
        std::error_code ignored;
        if (const fs::path place = fs::weakly_canonical(fs::absolute(path), ignored);
            !place.empty() && !places.insert(place / "").second)
            throw InputError(path + ": is named as an output twice");
    }
}

bool Outputs::needPictures(const Job& job) const {
    return std::ranges::any_of(m_paths, [&](const std::string& path) {
        const OutputKind kind = outputKindOf(path);
        return kind != OutputKind::Table &&
               (kind == OutputKind::Video || !m_options.bareMasks || !givesBarePictures(job));
    });
}

void Outputs::open(const SourceInfo& source, bool severalFrames) {
    if (!m_writers.empty())
        return;
    m_options.several = m_options.several || severalFrames;
    m_options.fps = source.fps;
    m_options.realTime = source.kind == SourceKind::Camera;
    for (const std::string& path : m_paths)
        m_writers.push_back(makeWriter(path, m_options));
}

Preparation Outputs::plan(const Frame& frame) {
    std::vector<std::string> files;
    std::vector<Preparation> preparations;
    for (std::size_t index = 0; index < m_writers.size(); ++index) {
        ResultWriter::Step step = m_writers[index]->plan(frame);
        files.push_back(step.file.empty() ? m_paths[index] : step.file);
        preparations.push_back(std::move(step.prepare));
    }
    return [this, files, preparations](Result& result) -> Delivery {
        result.files = files;
        std::vector<Delivery> deliveries;
        for (const Preparation& prepare : preparations)
            if (Delivery deliver = prepare(result))
                deliveries.push_back(std::move(deliver));
        return [this, deliveries = std::move(deliveries)] {
            for (const Delivery& deliver : deliveries)
                deliver();
            m_written = true;
        };
    };
}

void Outputs::finish() {
    if (!m_written)
        return;
    for (const auto& writer : m_writers)
        writer->flush();
    for (const auto& writer : m_writers)
        writer->finish();
}

std::vector<std::string> exportAll(const Job& job, const std::string& path, const OverlayStyle& style,
                                   const std::function<void(std::int64_t, std::int64_t)>& progress,
                                   std::stop_token stop, const ExportOptions& options) {
    Outputs outputs({path}, {.style = style,
                             .bareMasks = options.bareMasks,
                             .inputs = filesOf(job),
                             .recursive = job.reading.recursive,
                             .overwrite = options.overwrite});
    std::vector<std::string> skipped;
    std::int64_t done = 0;
    std::int64_t total = 0;
    const auto count = [&] {
        ++done;
        if (progress)
            progress(done, total > 0 ? std::max(done, total) : 0);
    };
    const auto skip = [&](const std::string& message) {
        skipped.push_back(message);
        count();
    };
    const auto open = [&](const SourceInfo& source) {
        if (source.kind == SourceKind::Camera)
            throw InputError(source.name + ": a camera has no end to export to; record it instead");
        total = source.frames;
        outputs.open(source, source.kind != SourceKind::Still);
    };
    const BatchSummary summary = Batch(job, {outputs.needPictures(job), options.frames})
                                     .run({job.input},
                                          {.frames = {.result = [&](const Result&) { count(); },
                                                      .skipped = skip,
                                                      .plan = std::bind_front(&Outputs::plan, &outputs)},
                                           .opened = open,
                                           .note = options.note},
                                          stop);
    if (summary.frames == 0)
        throw InputError(skipped.empty() ? job.input + ": there is no frame in it" : skipped.front());
    outputs.finish();
    return skipped;
}

} // namespace framerace
