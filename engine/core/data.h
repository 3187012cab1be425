#pragma once

#include "kernels/core/image.h"

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

namespace framerace {

/// The input that stands for numbers or rows which the algorithm generates from its parameters.
inline const std::string generatedInput = "random";

/// What an algorithm works on when that is not a picture, such as an array or a data set. Each family of
/// algorithms derives its own. It never changes once it is made, and all back ends of a race share it.
struct Data {
    virtual ~Data() = default;

    std::string description; ///< Such as "1,000 random numbers".
    std::int64_t items = 0;  ///< What throughput counts; see Algorithm::items.
    std::size_t bytes = 0;   ///< What one call must read at the least.
    /// What the user should know of how it was read, such as rows that were left out.
    std::vector<std::string> notes;
};

/// What a back end is given.
struct Operand {
    ImageView image; ///< Gray or BGR; empty if the input has no picture.
    std::shared_ptr<const Data> data;
    std::stop_token stop; ///< For a prepare() that takes long.
    /// For work of seconds, such as training: takes the share that is done, from any thread. May be unset.
    std::function<void(double)> progress;

    template <typename Derived>
    const Derived& as() const {
        return dynamic_cast<const Derived&>(*data);
    }
};

} // namespace framerace
