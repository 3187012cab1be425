// `cube`, `reduce` and `scan`.

#include "engine/algorithms/primitives/backends.h"
#include "engine/algorithms/primitives/primitive_algorithms.h"
#include "engine/data/arrays.h"
#include "kernels/core/memory.h"
#include "kernels/primitives/arrays.h"

namespace framerace {

namespace {

using primitives::Floats;

Floats floatsOf(const Operand& operand) {
    return operand.data.array().numbers.view().values();
}

cv::Mat matOf(const Operand& operand) {
    const Floats floats = floatsOf(operand);
    return {1, static_cast<int>(floats.size()), CV_32F, const_cast<float*>(floats.data())};
}

/// In the shape of the input, unless it is one number.
Numbers numbersOf(Floats values, const Operand& operand, const std::string& headline, double tolerance = 0) {
    const int rows = values.size() == 1 ? 1 : operand.data.array().numbers.rows();
    const MatrixView<float> view{values.data(), rows, static_cast<int>(values.size()) / rows};
    return {Matrix<float>::copyOf(view), headline, tolerance};
}

using Describe = std::function<Numbers(Floats, const Operand&, const Params&)>;

/// What the three have in common. `callOpenCv`, if set, leaves its result in the first matrix.
template <typename Primitive>
Algorithm completed(Algorithm algorithm, primitives::Params (*typed)(const Params&), const Describe& describe,
                    const decltype(OpenCvBackend::Calls::call)& callOpenCv = {}) {
    takeNumbers(algorithm);
    algorithm.backends = ownBackends([=](const Execution& execution) {
        return std::make_unique<PrimitiveBackend<Primitive>>(execution, typed, describe);
    });
    const auto describeOpenCv = [=](const OpenCvBackend::Matrices& matrices, const Operand& operand,
                                    const Params& params) {
        return describe({matrices[0].ptr<float>(), matrices[0].total()}, operand, params);
    };
    if (callOpenCv)
        algorithm.backends.insert(algorithm.backends.end() - 1,
                                  OpenCvBackend::spec({callOpenCv, describeOpenCv}));
    algorithm.randomCase = [specs = algorithm.params](Params params, std::mt19937& random) -> RandomCase {
        const auto upTo = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
        for (const ParamSpec& spec : specs)
            if (!spec.choices.empty())
                params.set(spec.id, spec.choices[upTo(static_cast<int>(spec.choices.size())) - 1]);
        params.set("count", upTo(1 << upTo(19)));
        return {params, upTo(3) == 1 ? Size{upTo(400), upTo(300)} : Size{}};
    };
    return algorithm;
}

constexpr const char* withinTolerance = "within one part in 100,000";
static_assert(primitives::sumTolerance == 1e-5);

} // namespace

Algorithm cubeAlgorithm() {
    return completed<primitives::Cube>(
        {.id = "cube",
         .title = "Cube",
         .summary = "Each element cubed: so little work per byte that the copies decide the race."},
        nullptr,
        [](Floats values, const Operand& operand, const Params&) {
            return numbersOf(values, operand, "last element");
        },
        [](const Operand& operand, const Params&, OpenCvBackend::Matrices& matrices) {
            if (matrices[0].total() != floatsOf(operand).size())
                requireMemory(operand.data->bytes, "the cubes of the numbers");
            cv::pow(matOf(operand), 3, matrices[0]);
        });
}

Algorithm reduceAlgorithm() {
    using primitives::Reduce, primitives::ReduceMethod, primitives::Reduction, primitives::sumTolerance;
    static constexpr auto sums = [](const Params& params) { return params.choice("op") == "sum"; };
    return completed<Reduce>(
        {.id = "reduce",
         .title = "Reduce",
         .summary = "The sum or the minimum of an array.",
         .params = {{.id = "op",
                     .label = "Operation",
                     .help = "The minimum is exact. A sum depends a little on the order of its additions.",
                     .defaultValue = std::string("sum"),
                     .choices = {"sum", "min"}},
                    {.id = "method",
                     .label = "GPU method",
                     .help = "NVIDIA's CUB library, or the textbook's tree in shared memory.",
                     .defaultValue = std::string("cub"),
                     .choices = {"cub", "tree"},
                     .gpuOnly = true}},
         .tolerance = withinTolerance},
        [](const Params& params) {
            return primitives::Params{sums(params) ? Reduction::Sum : Reduction::Min,
                                      params.choice("method") == "tree" ? ReduceMethod::Tree
                                                                        : ReduceMethod::Cub};
        },
        [](Floats values, const Operand& operand, const Params& params) {
            return sums(params) ? numbersOf(values, operand, "sum", sumTolerance)
                                : numbersOf(values, operand, "minimum");
        },
        [](const Operand& operand, const Params& params, OpenCvBackend::Matrices& matrices) {
            double value = 0;
            if (sums(params))
                value = cv::sum(matOf(operand))[0];
            else
                cv::minMaxIdx(matOf(operand), &value);
            matrices[0].create(1, 1, CV_32F);
            matrices[0].at<float>(0) = static_cast<float>(value);
        });
}

Algorithm scanAlgorithm() {
    return completed<primitives::Scan>({.id = "scan",
                                        .title = "Scan",
                                        .summary = "The running sum of an array.",
                                        .tolerance = withinTolerance},
                                       nullptr, [](Floats values, const Operand& operand, const Params&) {
                                           return numbersOf(values, operand, "total",
                                                            primitives::sumTolerance);
                                       });
}

} // namespace framerace
