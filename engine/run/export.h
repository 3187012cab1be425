#pragma once

#include "engine/model/colours.h"
#include "engine/run/pipeline.h"
#include "engine/run/selection.h"

namespace framerace {

/// The frame in BGR with the mask or the labelled boxes drawn on it.
Image annotate(const Result& result, const OverlayStyle& style = {});

/// Takes results in order and writes them by the path's extension: an annotated video (mp4, avi, mkv, mov),
/// a table (csv), JSON Lines (jsonl) or pictures. The file appears, whole, at finish().
class ResultWriter {
public:
    virtual ~ResultWriter() = default;
    virtual void write(const Result& result) = 0;
    /// The part of finish() that may still run out of room. It replaces no file yet.
    virtual void flush() {}
    virtual void finish() = 0;

    struct Step {
        std::string file; ///< Where the result goes, if that is not the writer's own path.
        Preparation prepare;
    };
    /// write() in parts, so that a Pipeline can do the slow one for many frames at once.
    virtual Step plan(const Frame& frame) = 0;
};

struct WriterOptions {
    OverlayStyle style;
    bool bareMasks = false; ///< Pictures of masks hold the 0/255 mask itself, not the annotated frame.
    bool several = false;   ///< More than one result may come, so "x.png" becomes x-000000.png and so on.
    double fps = 0;         ///< Of a video; 0 if the source has none.
    bool realTime = false;  ///< A video repeats or skips frames so as to follow their capture times.
    std::vector<std::string> inputs; ///< Files that must not be overwritten.
    bool recursive = false; ///< The inputs' sub-folders count too, and an output folder mirrors them.
    bool overwrite = false; ///< A derived name may replace a file in an input's folder that is no input.
};

/// A `path` that is a folder, or ends in "/", gets a PNG named after each input. Throws InputError if the
/// path cannot be written, before any work is spent.
std::unique_ptr<ResultWriter> makeWriter(const std::string& path, const WriterOptions& options);

/// Several outputs that are written in one pass.
class Outputs {
public:
    /// Touches no file. Throws InputError if a path is of no known kind, or is named twice.
    Outputs(std::vector<std::string> paths, WriterOptions options);

    /// False if every output can do without the colours of the frames.
    bool needPictures(const Job& job) const;
    /// Makes the writers for the first input; later calls do nothing. Throws InputError.
    void open(const SourceInfo& source, bool severalFrames);
    /// For Pipeline::Handlers::plan. It also fills in Result::files.
    Preparation plan(const Frame& frame);
    /// Completes the files, unless no result has come.
    void finish();

private:
    std::vector<std::string> m_paths;
    WriterOptions m_options;
    std::vector<std::unique_ptr<ResultWriter>> m_writers;
    bool m_written = false;
};

struct ExportOptions {
    bool bareMasks = false; ///< These two are as in WriterOptions.
    bool overwrite = false;
    FrameRange frames;
    std::function<void(const Message&)> note; ///< Gets what the source left out or changed. May be unset.
};

/// Runs the job on every frame of its input and writes the results to `path`, as makeWriter() does. Blocks.
/// `progress(done, total)` is called on this thread; total is 0 if not known. Throws Error, Cancelled
/// included, and then leaves no file behind but the pictures that were finished. Returns the messages for
/// files of a folder that had to be skipped.
std::vector<std::string> exportAll(const Job& job, const std::string& path, const OverlayStyle& style,
                                   const std::function<void(std::int64_t, std::int64_t)>& progress,
                                   std::stop_token stop, const ExportOptions& options = {});

} // namespace framerace
