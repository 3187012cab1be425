#pragma once

#include "engine/media/source.h"
#include "engine/run/lanes.h"

namespace framerace {

/// The part of the use of a result that must happen in the order of the frames.
using Delivery = std::function<void()>;
/// The slow part, such as encoding a picture. It runs on any thread, beside those of other frames. The result
/// lives until the delivery is over.
using Preparation = std::function<Delivery(Result&)>;

/// Runs one job over streams of frames. Decoding, computing, and preparing and delivering the results all
/// overlap, and only a bounded number of frames is under way.
class Pipeline {
public:
    /// Any of them may be unset.
    struct Handlers {
        /// Called after the frame's delivery.
        std::function<void(const Result&)> result;
        /// A file of a folder that could not be used; the rest go on. If unset, its error is thrown.
        std::function<void(const std::string& message)> skipped;
        /// Says what to do with the frame's result. Called in the order of the frames, before they are
        /// computed, on one thread at a time.
        std::function<Preparation(const Frame&)> plan;
        /// Any other InputError of reading or computing. Returns whether to go on with the next frame. If
        /// unset, the error is thrown.
        std::function<bool(const std::string& message)> failed;
    };

    /// "auto" takes a GPU if there is one; a Batch looks at the size of the job first.
    explicit Pipeline(Job job, Timing timing = Timing::EndToEnd);

    /// Delivers on this thread, in the order of the frames. No frame of a file is left out; of a camera the
    /// newest is taken, and Frame::index shows the gaps. Throws UnavailableError if the back end cannot run,
    /// and what reading, running or a handler throws.
    void run(Source& source, const Handlers& handlers, std::stop_token stop = {});

    /// How long the last run had room for a frame and waited for its source to give one.
    double starvedMs() const { return m_starvedMs; }
    int lanes() const { return m_lanes.count(false); }

private:
    class Flow;

    Job m_job;
    Timing m_timing;
    Lanes m_lanes;
    double m_starvedMs = 0;
};

} // namespace framerace
