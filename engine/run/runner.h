#pragma once

#include "engine/run/input.h"

namespace framerace {

/// Milliseconds on the host's clock. Upload and download are 0 on the CPU.
struct PhaseTimes {
    double prepare = 0; ///< Loading and allocation; not part of endToEnd.
    double upload = 0;
    double compute = 0;
    double download = 0;
    double endToEnd = 0;
};

/// What it cost to have a frame computed by a host, on top of the host's own work.
struct LinkCost {
    double milliseconds = 0;
    std::size_t sentBytes = 0;
    std::size_t receivedBytes = 0;
};

/// The answer for one frame, with the frame itself.
struct Result {
    std::uint64_t jobId = 0; ///< Set by LiveSession.
    Input input;
    std::string backend; ///< Never "auto".
    PhaseTimes times;
    Output output;
    Clock::time_point started;        ///< When work on the frame began.
    bool onGpu = false;               ///< False for OpenCL on the CPU too.
    std::vector<std::string> files;   ///< The outputs that it goes into.
    std::optional<Output> unsteadied; ///< Set if a Steadier has changed `output`.
    std::string host;                 ///< The machine that the times are from; empty for this one.
    LinkCost link;
    std::string flaw; ///< See Backend::flaw().

    /// What the back end gave, and so what other back ends must agree with.
    const Output& backendOutput() const { return unsteadied ? *unsteadied : output; }
};

/// Compares a result with the right answer. One with a flaw never agrees.
Agreement judge(const Algorithm& algorithm, const Output& expected, const Result& result);

/// Naming GPUs is asking for them, so their absence is an error and not a quiet run on the CPU.
bool namesGpus(const Job& job);

/// True if the algorithm has an OpenCL back end and the job names a device for it.
bool asksForOpenCl(const Job& job);

/// The back end that the job names. For "auto" it is the OpenCL one if the job asks for that, else the GPU's
/// if `useGpu`, else the tuned one on the CPU. Loads no driver.
const BackendSpec& backendOf(const Job& job, bool useGpu);

/// The back end that a job runs on. "auto" uses GPU 0 if it is usable, or the set that the job names.
/// Throws UnavailableError with the reason; never falls back.
const BackendSpec& chooseBackend(const Job& job);

/// False if the back end refuses the operand, or is known to be slow on it.
bool suits(const BackendSpec& spec, const Operand& operand);

/// The choice once the operand is known. "auto" goes to the CPU if the operand does not suit the GPU's back
/// end, unless the job names GPUs.
const BackendSpec& chooseBackend(const Job& job, const Operand& operand);

/// Why the back end cannot run the job on the job's host, or "" if it can. May load the GPU driver.
std::string whyUnavailable(const BackendSpec& spec, const Job& job);

/// The kind of memory from which the job's back end reads fastest. Throws as chooseBackend() does.
HostMemory fastestMemoryFor(const Job& job);

/// Makes a back end, and the contexts of its devices beforehand. Throws UnavailableError.
std::unique_ptr<Backend> createBackend(const BackendSpec& spec, const Resources& resources);

enum class Timing {
    Phases,   ///< Upload, compute and download one after the other, each timed.
    EndToEnd, ///< The fastest route; only `prepare` and `endToEnd` are filled in.
    /// As Phases. A first run pays for waking threads and touching new memory, so a cheap one is repeated.
    Settled,
    Audited, ///< As Phases, followed by a thorough Backend::audit().
};

/// How often a back end runs when it has its turn in a live race.
struct Turn {
    int warmUps = 0;
    int runs = 1;
};

/// The median of a turn's runs. `endToEnd` is that of the fastest route, which may overlap the phases.
PhaseTimes typicalTimes(const std::function<PhaseTimes(Timing)>& run, BackendKind kind, Turn turn);

/// Runs jobs on the calling thread, keeping each back end and its buffers for the next job. A job that has a
/// host is sent there.
class Runner {
public:
    /// Gets the share that is done of long work, from any thread. May be unset.
    std::function<void(double)> progress;

    Result run(const Job& job, Input input, Timing timing = Timing::Phases, std::stop_token stop = {});

private:
    struct Kept {
        Resources resources;
        std::unique_ptr<Backend> backend;
    };
    AlgorithmPtr m_algorithm;
    std::map<std::string, Kept> m_kept;
};

} // namespace framerace
