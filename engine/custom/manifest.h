#pragma once

// What algorithm.json says.

#include "engine/model/params.h"

namespace framerace::custom {

enum class Takes { Gray, Color, Numbers };
enum class Gives { Picture, Color, Mask, Numbers, Number };
/// In the order of the alternatives of Numbers::values.
enum class NumberType { Float, UInt32, UInt64 };

/// A macro that is set when a file is compiled. It is also a parameter of type Choice with the same name, so
/// a Job's params hold its value, and a sweep can have it as an axis.
struct Macro {
    std::string name;
    std::vector<std::string> values; ///< The first is the default.
};

/// The Real parameter that every such algorithm has: the seconds that one call may take.
inline const std::string timeLimitParam = "time-limit";
ParamSpec timeLimitSpec(double seconds);

struct Manifest {
    std::string title;
    std::string summary;
    Takes input = Takes::Gray;
    Gives output = Gives::Picture;
    /// For pixels, the gray levels by which one may differ. For numbers, a share of their size.
    double tolerance = 0;
    /// For Gives::Numbers: how many there are, or 0 for one for each pixel or number of the input.
    int outputCount = 0;
    NumberType outputType = NumberType::Float;
    bool readsAllInput = true;
    double timeLimit = 10;         ///< The default of timeLimitParam.
    std::vector<ParamSpec> params; ///< Only those that the file lists.
    std::vector<Macro> tuning;
    std::vector<std::string> libraries; ///< Linked into the GPU's contenders, such as "cublas".

    bool givesPixels() const { return output != Gives::Numbers && output != Gives::Number; }
};

/// True if the command line has a flag of that name, so that no parameter or macro may.
bool isReservedName(const std::string& name);

/// Throws InputError, naming the key that is wrong.
Manifest parseManifest(std::string_view text);

} // namespace framerace::custom
