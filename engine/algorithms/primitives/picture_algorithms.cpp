// `integral` and `equalize`.

#include "engine/algorithms/primitives/backends.h"
#include "engine/algorithms/primitives/primitive_algorithms.h"
#include "engine/algorithms/python_writers.h"

#include <opencv2/imgproc.hpp>

namespace framerace {

namespace {

using primitives::IntegralKind;
using primitives::IntegralTable;
using Matrices = OpenCvBackend::Matrices;

/// Uses the last of the matrices.
cv::Mat grayMatOf(const Operand& operand, Matrices& matrices) {
    if (operand.image.channels == 1)
        return toMat(operand.image);
    cv::cvtColor(toMat(operand.image), matrices.back(), cv::COLOR_BGR2GRAY);
    return matrices.back();
}

Size randomSize(std::mt19937& random) {
    return {std::uniform_int_distribution(1, 300)(random), std::uniform_int_distribution(1, 200)(random)};
}

IntegralKind kindOf(const Params& params) {
    const std::string& table = params.choice("table");
    return table == "upright"   ? IntegralKind::Upright
           : table == "squared" ? IntegralKind::Squared
                                : IntegralKind::Tilted;
}

bool isNarrow(const Operand& operand, const Params& params) {
    const std::string& bits = params.choice("bits");
    return bits == "auto" ? primitives::fitsIn32Bits(operand.image.size(), kindOf(params)) : bits == "32";
}

/// Cuts each entry to the width of Entry.
template <typename Entry, typename Given>
Numbers numbersOf(const IntegralTable<Given>& table, const Params& params) {
    Matrix<Entry> entries(table.size.height, table.size.width);
    for (int y = 0; y < entries.rows(); ++y)
        std::transform(table.row(y), table.row(y) + entries.columns(), entries.row(y),
                       [](Given value) { return static_cast<Entry>(static_cast<std::int64_t>(value)); });
    constexpr std::array headlines{"total", "total of squares", "last entry"};
    return {entries, headlines.at(static_cast<std::size_t>(kindOf(params)))};
}

template <typename Entry>
std::unique_ptr<Backend> integralOf(const Execution& execution) {
    return std::make_unique<PrimitiveBackend<primitives::Integral<Entry>>>(
        execution, [](const Params& params) { return primitives::Params{.kind = kindOf(params)}; },
        [](const IntegralTable<Entry>& table, const Operand&, const Params& params) {
            return numbersOf<Entry>(table, params);
        });
}

/// Passes each picture on to the back end for its width of entry.
class IntegralBackend final : public Delegating<Backend> {
public:
    explicit IntegralBackend(Execution execution) : m_execution(std::move(execution)) {}

    void prepare(const Operand& operand, const Params& params, const Control& control) override {
        delegateTo(nullptr);
        if (const bool narrow = isNarrow(operand, params); !m_chosen || narrow != m_narrow) {
            m_chosen =
                narrow ? integralOf<std::uint32_t>(m_execution) : integralOf<std::uint64_t>(m_execution);
            m_narrow = narrow;
        }
        m_chosen->prepare(operand, params, control);
        delegateTo(m_chosen.get());
    }
    Output output() const override { return m_chosen->output(); }

private:
    Execution m_execution;
    std::unique_ptr<Backend> m_chosen;
    bool m_narrow = false;
};

/// OpenCV has no 64-bit integers, but its doubles hold every entry exactly. It cannot leave out the tables
/// that come before the wanted one.
void callIntegral(const Operand& operand, const Params& params, Matrices& matrices) {
    const cv::Mat gray = grayMatOf(operand, matrices);
    const int depth = isNarrow(operand, params) ? CV_32S : CV_64F;
    if (kindOf(params) == IntegralKind::Upright)
        cv::integral(gray, matrices[0], depth);
    else if (kindOf(params) == IntegralKind::Squared)
        cv::integral(gray, matrices[1], matrices[0], depth, depth);
    else
        cv::integral(gray, matrices[1], matrices[2], matrices[0], depth, depth);
}

Output describeIntegral(const Matrices& matrices, const Operand& /*operand*/, const Params& params) {
    const cv::Mat& table = matrices[0];
    const Size size{table.cols, table.rows};
    if (table.depth() == CV_32S)
        return numbersOf<std::uint32_t>(IntegralTable<int>{table.ptr<int>(), size, table.step1()}, params);
    return numbersOf<std::uint64_t>(IntegralTable<double>{table.ptr<double>(), size, table.step1()}, params);
}

} // namespace

Algorithm integralAlgorithm() {
    const std::vector<ParamSpec> specs{
        {.id = "table",
         .label = "Table",
         .help = "Each entry sums the pixels above and to the left, their squares, or the pixels in the "
                 "triangle that widens upwards from it.",
         .defaultValue = std::string("upright"),
         .choices = {"upright", "squared", "tilted"}},
        {.id = "bits",
         .label = "Bits per entry",
         .help = "Auto takes 64 where a picture of this size could overflow 32. With 32, entries wrap around "
                 "as in OpenCV, which still gives the right sum for every rectangle whose sum fits.",
         .defaultValue = std::string("auto"),
         .choices = {"auto", "32", "64"}}};
    std::vector<BackendSpec> backends =
        ownBackends([](const Execution& execution) { return std::make_unique<IntegralBackend>(execution); });
    backends.insert(backends.end() - 1, OpenCvBackend::spec({callIntegral, describeIntegral}));
    return {.id = "integral",
            .title = "Integral image",
            .summary = "The table from which four look-ups give the sum of any rectangle.",
            .sample = "sample:astronaut",
            .params = specs,
            .backends = backends,
            .worksOnGray = [](const Params&) { return true; },
            .writePython = writeIntegralInPython,
            .randomCase = [specs](Params params, std::mt19937& random) -> RandomCase {
                for (const ParamSpec& spec : specs)
                    params.set(spec.id, spec.choices[random() % spec.choices.size()]);
                return {params, randomSize(random)};
            }};
}

Algorithm equalizeAlgorithm() {
    const OpenCvBackend::Calls peer{[](const Operand& operand, const Params&, Matrices& matrices) {
                                        cv::equalizeHist(grayMatOf(operand, matrices), matrices[0]);
                                    },
                                    [](const Matrices& matrices, const Operand&, const Params&) {
                                        return Picture{Image::copyOf(toView(matrices[0]))};
                                    }};
    std::vector<BackendSpec> backends = ownBackends([](const Execution& execution) {
        return std::make_unique<PrimitiveBackend<primitives::Equalize>>(
            execution, nullptr, [](const ImageView& pixels, const Operand&, const Params&) {
                return Picture{Image::copyOf(pixels)};
            });
    });
    backends.insert(backends.end() - 1, OpenCvBackend::spec(peer));
    return {.id = "equalize",
            .title = "Histogram equalisation",
            .summary = "Spreads the gray values evenly from black to white.",
            .sample = "sample:astronaut",
            .backends = backends,
            .worksOnGray = [](const Params&) { return true; },
            .writePython = writeEqualizeInPython,
            .randomCase = [](const Params& params, std::mt19937& random) -> RandomCase {
                return {params, randomSize(random)};
            }};
}

} // namespace framerace
