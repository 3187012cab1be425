#pragma once

#include "engine/model/colours.h"
#include "engine/run/runner.h"

namespace framerace {

/// The frame in BGR with the mask or the labelled boxes drawn on it.
Image annotate(const Result& result, const OverlayStyle& style = {});

/// Takes results in order and writes them by the path's extension: an annotated video (mp4, avi, mkv, mov),
/// a table (csv), JSON Lines (jsonl) or pictures. The file appears, whole, at finish().
class ResultWriter {
public:
    virtual ~ResultWriter() = default;
    virtual void write(const Result& result) = 0;
    virtual void finish() = 0;
};

struct WriterOptions {
    OverlayStyle style;
    bool bareMasks = false; ///< Pictures of masks hold the 0/255 mask itself, not the annotated frame.
    bool several = false;   ///< More than one result may come, so "x.png" becomes x-000000.png and so on.
    double fps = 0;         ///< Of a video; 0 if the source has none.
    bool realTime = false;  ///< A video repeats or skips frames so as to follow their capture times.
    std::vector<std::string> inputs; ///< Files that must not be overwritten.
};

/// A `path` that is a folder, or ends in "/", gets a PNG named after each input. Throws InputError if the
/// path cannot be written, before any work is spent.
std::unique_ptr<ResultWriter> makeWriter(const std::string& path, const WriterOptions& options);

/// Runs the job on every frame of its input and writes the results to `path`, as ResultWriter does. Blocks.
/// `progress(done, total)` is called on this thread; total is 0 if not known. Throws Error, Cancelled
/// included, and then leaves no file behind. Returns the messages for files of a folder that had to be
/// skipped.
std::vector<std::string> exportAll(const Job& job, const std::string& path, const OverlayStyle& style,
                                   const std::function<void(std::int64_t, std::int64_t)>& progress,
                                   std::stop_token stop);

} // namespace framerace
