#pragma once

// The building blocks of the detectors, each as an algorithm of its own.

#include "kernels/core/execution.h"
#include "kernels/core/image.h"

#include <span>
#include <stop_token>

namespace framerace::primitives {

/// One primitive on one target, with buffers that it reuses. Used by one thread at a time. Each call returns
/// when its work is complete, on the device too.
template <typename In, typename Out>
class Primitive {
public:
    virtual ~Primitive() = default;

    /// The result stays valid until the next call.
    Out run(const In& input, const std::stop_token& stop = {}) {
        prepare(input);
        process(stop);
        return result();
    }

    // The same in steps, for timing them.

    /// Allocates. `input` must stay valid until the next prepare(). Throws InputError if it is empty.
    virtual void prepare(const In& input) = 0;
    virtual void upload() {}
    virtual void compute(const std::stop_token& stop) = 0;
    virtual void download() {}
    /// All three, overlapped where that is faster.
    virtual void process(const std::stop_token& stop) { compute(stop); }
    virtual Out result() const = 0;
    virtual Traffic traffic() const { return {}; }
};

using Floats = std::span<const float>;

/// An array is divided over the GPU set.
using ArrayPrimitive = Primitive<Floats, Floats>;

/// How far a sum of up to 2^28 numbers of one sign lies from the serial target's, which adds in double, as a
/// share of that. Everything else here is exact.
inline constexpr double sumTolerance = 1e-5;

/// x·x·x for each element.
std::unique_ptr<ArrayPrimitive> makeCube(const Execution& execution);

enum class Reduction { Sum, Min };

/// How a GPU reduces.
enum class ReduceMethod {
    Cub,
    Tree, ///< The textbook's: each block halves its numbers in shared memory, and passes repeat.
};

/// Gives one number. The input holds no NaN.
std::unique_ptr<ArrayPrimitive> makeReduce(const Execution& execution, Reduction reduction,
                                           ReduceMethod method = ReduceMethod::Cub);

/// The sum of the elements up to and including each one.
std::unique_ptr<ArrayPrimitive> makeScan(const Execution& execution);

// These take gray or BGR pictures, and use the first GPU of a set.

/// cv::equalizeHist.
std::unique_ptr<Primitive<ImageView, ImageView>> makeEqualize(const Execution& execution);

enum class IntegralKind { Upright, Squared, Tilted };

/// As from cv::integral: one row and one column larger than the picture, starting with zeros.
template <typename Entry>
struct IntegralTable {
    const Entry* entries = nullptr;
    Size size;
    std::size_t pitch = 0; ///< Entries from one row to the next.

    const Entry* row(int y) const { return entries + y * pitch; }
};

/// Entry is std::uint64_t, or std::uint32_t, which wraps around.
template <typename Entry>
std::unique_ptr<Primitive<ImageView, IntegralTable<Entry>>> makeIntegral(const Execution& execution,
                                                                         IntegralKind kind);

/// True if no picture of this size has an entry that 32 bits cannot hold.
bool fitsIn32Bits(Size image, IntegralKind kind);

} // namespace framerace::primitives
