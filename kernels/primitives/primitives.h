#pragma once

// The building blocks of the detectors, each as an algorithm of its own.
//
//     primitives::Reduce reduce({Target::Cuda});
//     const float least = reduce.run(values, {.reduction = primitives::Reduction::Min})[0];

#include "kernels/core/facade.h"
#include "kernels/core/image.h"

#include <span>
#include <stop_token>

namespace framerace::primitives {

enum class Reduction { Sum, Min };

/// How a GPU reduces.
enum class ReduceMethod {
    Cub,
    Tree, ///< The textbook's: each block halves its numbers in shared memory, and passes repeat.
};

enum class IntegralKind { Upright, Squared, Tilted };

/// Each primitive reads only the members that name it.
struct Params {
    Reduction reduction = Reduction::Sum;      ///< For Reduce.
    ReduceMethod method = ReduceMethod::Cub;   ///< For Reduce.
    IntegralKind kind = IntegralKind::Upright; ///< For Integral.

    bool operator==(const Params&) const = default;
};

/// Throws InputError if a member holds none of its enumerators.
void validate(const Params& params);

template <typename In, typename Out>
class Implementation;

/// What all primitives have in common. The buffers are reused for as long as the parameters stay the same.
/// Each constructor throws UnavailableError if a GPU of the execution is absent.
template <typename In, typename Out>
class Operation : public Facade<Implementation<In, Out>> {
public:
    /// `input` must stay valid until the next prepare(). Throws InputError if it is empty.
    void prepare(const In& input, const Params& params = {});

    /// The answer after download() or process(). Valid until the next call of another function.
    Out result() const;

    /// prepare(), process() and result() in one call.
    Out run(const In& input, const Params& params = {}, std::stop_token stop = {}) {
        prepare(input, params);
        this->process(std::move(stop));
        return result();
    }

protected:
    using Factory = std::unique_ptr<Implementation<In, Out>> (*)(const Execution&, const Params&);

    Operation(const Execution& execution, Factory factory);

private:
    Execution m_execution;
    Factory m_factory;
    Params m_params;
};

// These take an array, and divide it over the GPUs of a set.

using Floats = std::span<const float>;

/// How far a sum of up to 2^28 numbers of one sign lies from the serial target's, which adds in double, as a
/// share of that. Everything else here is exact.
inline constexpr double sumTolerance = 1e-5;

/// x·x·x for each element.
class Cube : public Operation<Floats, Floats> {
public:
    explicit Cube(const Execution& execution = {});
};

/// The sum or the minimum, as an array of one number. The input holds no NaN.
class Reduce : public Operation<Floats, Floats> {
public:
    explicit Reduce(const Execution& execution = {});
};

/// The sum of the elements up to and including each one.
class Scan : public Operation<Floats, Floats> {
public:
    explicit Scan(const Execution& execution = {});
};

// These take a gray or BGR picture, and use the first GPU of a set.

/// cv::equalizeHist.
class Equalize : public Operation<ImageView, ImageView> {
public:
    explicit Equalize(const Execution& execution = {});
};

/// As from cv::integral: one row and one column larger than the picture, starting with zeros.
template <typename Entry>
struct IntegralTable {
    const Entry* entries = nullptr;
    Size size;
    std::size_t pitch = 0; ///< Entries from one row to the next.

    const Entry* row(int y) const { return entries + y * pitch; }
};

/// The integral image. Entry is std::uint64_t, or std::uint32_t, which wraps around.
template <typename Entry>
class Integral : public Operation<ImageView, IntegralTable<Entry>> {
public:
    explicit Integral(const Execution& execution = {});
};

/// True if no picture of this size has an entry that 32 bits cannot hold.
bool fitsIn32Bits(Size image, IntegralKind kind);

// The earlier names, for programs written against version 0.1.

/// A primitive with fixed parameters. It does not derive from Phases, because programs override its
/// compute(), which takes the stop token by reference.
template <typename In, typename Out>
class Primitive {
public:
    virtual ~Primitive() = default;

    Out run(const In& input, const std::stop_token& stop = {}) {
        prepare(input);
        process(stop);
        return result();
    }

    virtual void prepare(const In& input) = 0;
    virtual void upload() {}
    virtual void compute(const std::stop_token& stop) = 0;
    virtual void download() {}
    virtual void process(const std::stop_token& stop) { compute(stop); }
    virtual Out result() const = 0;
    virtual Traffic traffic() const { return {}; }
};

using ArrayPrimitive = Primitive<Floats, Floats>;

std::unique_ptr<ArrayPrimitive> makeCube(const Execution& execution);
std::unique_ptr<ArrayPrimitive> makeReduce(const Execution& execution, Reduction reduction,
                                           ReduceMethod method = ReduceMethod::Cub);
std::unique_ptr<ArrayPrimitive> makeScan(const Execution& execution);
std::unique_ptr<Primitive<ImageView, ImageView>> makeEqualize(const Execution& execution);
template <typename Entry>
std::unique_ptr<Primitive<ImageView, IntegralTable<Entry>>> makeIntegral(const Execution& execution,
                                                                         IntegralKind kind);

} // namespace framerace::primitives
