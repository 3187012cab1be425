#pragma once

#include "engine/model/catalog.h"
#include "engine/model/host.h"
#include "engine/model/reading.h"
#include "engine/support/json_fwd.h"

namespace framerace {

inline constexpr int maxThreads = 4096;

/// How an input is brought to another size.
enum class Fit {
    Resize, ///< OpenCV's INTER_LINEAR_EXACT.
    Tile,   ///< Repeated or cut, which keeps the detail per pixel.
};

/// What is done to a picture before the algorithm sees it, in this order.
struct Framing {
    bool mirror = false;
    std::optional<Size> size;
    Fit fit = Fit::Resize;
    std::optional<Box> region; ///< Cut to the picture, and treated as a whole image.
    /// Without `size`, a picture with a longer side is shrunk to this, and keeps its shape. 0 sets no limit.
    int maxSide = 0;

    /// The size to which a picture is brought.
    Size sizeFor(Size decoded) const;
    bool operator==(const Framing&) const = default;
};

/// What is done to a detector's boxes after the back end has found them. Benchmarks leave it out.
struct Steadying {
    bool track = false; ///< Boxes are followed from frame to frame.
    bool merge = false; ///< The boxes that several models found on one object become one.

    bool operator==(const Steadying&) const = default;
};

/// One piece of work as a value. The window, the command line and presets all make the same Job.
struct Job {
    AlgorithmPtr algorithm;
    Params params;
    std::string input; ///< See openInput().
    Framing framing;
    std::string backend = "auto";
    Resources resources;
    Reading reading;
    Steadying steadying;
    /// Where the work is done; null for here. No file holds it, since reaching a host runs commands.
    std::shared_ptr<Host> host;

    bool operator==(const Job&) const = default;
};

/// The process in which the job's back ends run, or null if it is this one.
inline Host* hostOf(const Job& job) {
    return (job.host ? job.host : job.algorithm->isolation).get();
}

/// The algorithm with its default parameters on its sample.
Job defaultJob(const AlgorithmPtr& algorithm);

/// Throws InputError for what is wrong in the job itself. Looks at neither files nor devices.
void check(const Job& job);

/// True if only the gray values of its input count.
bool worksOnGray(const Job& job);

/// Its input and the files that its parameters name, which no output may overwrite.
std::vector<std::string> filesOf(const Job& job);

Json toJson(const Job& job);
/// Absent keys take their defaults; unknown keys and invalid values throw InputError.
Job jobFromJson(const Json& json, const Catalog& catalog);
/// The same for an algorithm that has been looked up already.
Job jobFromJson(const Json& json, const AlgorithmPtr& algorithm);

/// The flags that differ from the defaults, one word each; without algorithm, input and steadying.
std::vector<std::string> toFlags(const Job& job);
/// A file's name in a form that no program takes for a flag.
std::string asOperand(const std::string& name);
/// Joins words into a line for a POSIX shell, quoting where needed.
std::string shellLine(const std::vector<std::string>& words);
/// "framerace run ...", which repeats the job.
std::string toCommandLine(const Job& job);

/// Reads "all" or "0,1". Throws InputError, or UnavailableError for "all" without a GPU.
std::vector<int> parseGpuSet(const std::string& text);
/// Throws UnavailableError if there are none.
std::vector<int> allGpusOf(const cuda::Platform& platform);
/// Reads "auto", "cpu" or "gpu". Throws InputError.
Decoder parseDecoder(const std::string& text);
std::string toText(Decoder decoder);
/// Reads "LOW..HIGH". Throws InputError.
SampleRange parseRange(const std::string& text);
std::string toText(const SampleRange& range);
/// Reads "resize" or "tile". Throws InputError.
Fit parseFit(const std::string& text);

} // namespace framerace
