#pragma once

#include "engine/media/memory_budget.h"
#include "engine/run/runner.h"

#include <condition_variable>
#include <list>
#include <mutex>

namespace framerace {

/// A back end with its buffers, which computes one frame at a time.
struct Lane {
    Job job;      ///< On a GPU, it names that one alone.
    int rank = 0; ///< Counts the lanes of one device. The later ones are used only where memory allows.
    Runner runner;
};

/// The lanes of a job, lent to the threads that have a frame. Several share a device, so that one copies or
/// waits while another computes.
class Lanes {
public:
    /// The job names its back end. Loads no driver.
    explicit Lanes(const Job& job);

    /// How many frames may be computed at once. For a `camera` they are few, since waiting ages a frame.
    int count(bool camera) const;
    /// Waits for a lane that suits the frame, which must then be given back. Null if `stop` is triggered.
    Lane* take(const Frame& frame, bool camera, const std::stop_token& stop);
    void giveBack(Lane* lane);

private:
    int perDevice(bool camera) const;
    bool suits(const Lane& lane, const Frame& frame, bool camera) const;

    Job m_job;
    BackendKind m_kind;
    std::size_t m_hostBytes;
    std::list<Lane> m_lanes;
    std::mutex m_mutex;
    std::condition_variable_any m_returned;
    std::list<Lane*> m_free;
};

/// The pixels of the frame, or of what the job resizes it to if those are more. At least 1.
std::size_t pixelsOf(const Frame& frame, const Job& job);

/// The CPU threads that the job may use.
int threadsOf(const Job& job);

} // namespace framerace
