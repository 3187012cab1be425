#pragma once

// The input of a whole-job race, which is read once for each pass.

#include "engine/bench/results.h"
#include "engine/media/source.h"

namespace framerace::bench {

/// Gives frames from memory, over and over until there have been `count`.
std::unique_ptr<Source> replay(std::vector<Frame> frames, std::int64_t count);

/// Records in `results` what kind of input its job has, and returns the frames to time, which for a video or
/// folder are spread over its length. A whole-job race gets the first frame, or of a camera a short
/// recording, since every back end has to get the same frames.
std::vector<Frame> probeInput(Results& results, const std::stop_token& stop);

/// Opens the first `most` frames as `run` would for this job. Of a camera it replays the `recording`.
std::unique_ptr<Source> openForPass(const Job& job, const std::vector<Frame>& recording, std::int64_t most);

/// How an input is read when nothing is computed.
struct Decoding {
    double readMs = 0; ///< These two share the time from one frame to the next, as their work does.
    double decodeMs = 0;
    double startUpMs = 0; ///< How much longer the first frame took the first time.
    bool onGpu = false;
    std::vector<Frame> samples; ///< A few, spread over the input.
};

/// Reads the input for at most `capMs`, which also brings its files into the page cache. Throws Error.
Decoding measureDecoding(const std::function<std::unique_ptr<Source>()>& open, double capMs,
                         const std::stop_token& stop);

} // namespace framerace::bench
