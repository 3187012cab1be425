#include "tests/fuzz/readers.h"

#include "engine/bench/documents.h"
#include "engine/bench/verdict.h"
#include "engine/core/catalog.h"
#include "engine/core/preset.h"
#include "engine/data/problem.h"
#include "kernels/cascade/cascade.h"
#include "kernels/core/error.h"
#include "kernels/svm/svm.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

namespace framerace::test {

namespace {

/// A path that reads as these bytes until the next call.
std::string asFile(std::string_view bytes) {
    static const int descriptor = ::memfd_create("input", 0);
    if (::ftruncate(descriptor, 0) != 0 ||
        ::pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        throw std::runtime_error("the input cannot be stored");
    return "/proc/self/fd/" + std::to_string(descriptor);
}

void require(bool holds, const char* what) {
    if (!holds)
        throw std::logic_error(what);
}

void readCascade(std::string_view bytes) {
    const Cascade cascade = Cascade::parse(bytes, "input");
    Image noise({40, 36}, 1);
    std::generate_n(noise.data(), noise.bytes(), std::minstd_rand());
    const CascadeOptions options{
        .scaleFactor = 1.5, .minNeighbors = 0, .followStageTree = bytes.size() % 2 == 0};
    require(cascade.detect(noise.view(), options, {Target::Serial}) ==
                cascade.detect(noise.view(), options, {Target::Cpu, 1}),
            "the back ends disagree");
}

/// The length of the file picks among the choices of the reader's options.
void readData(std::string_view bytes) {
    Algorithm algorithm;
    addDataSets(algorithm, Precision::Float);
    Params params = algorithm.defaults();
    std::size_t pick = bytes.size();
    for (const ParamSpec& spec : algorithm.params)
        if (!spec.choices.empty())
            params.set(spec.id,
                       spec.choices[std::exchange(pick, pick / spec.choices.size()) % spec.choices.size()]);
    const auto problem = loadProblem(asFile(bytes), params, {});
    for (const Rows* rows : {&problem->training, &problem->queries})
        require(std::ranges::all_of(rows->floats.view().values(), [](float x) { return std::isfinite(x); }),
                "a feature is not finite");
}

void readModel(std::string_view bytes) {
    const svm::Model model = svm::parseModel(bytes, "input");
    const std::string written = svm::formatModel(model);
    require(svm::formatModel(svm::parseModel(written, "copy")) == written,
            "a model changes when it is saved");
    encodingOfModel("input", bytes, model.vectors.columns(), model.labels, model.firstIndex);
    const std::vector<double> queries{0.5, -1, 0, 3, 2, 0.25};
    const MatrixView<double> view{queries.data(), 2, 3};
    if (model.vectors.columns() < 100)
        require(svm::predict(model, view, {Target::Serial}) == svm::predict(model, view, {Target::Cpu, 1}),
                "the back ends disagree");
}

void readPreset(std::string_view bytes) {
    const Preset preset = loadPreset(asFile(bytes));
    toCommandLine(preset.job, bench::planOf(preset));
}

void readResults(std::string_view bytes) {
    const std::vector runs{bench::loadResults(asFile(bytes))};
    bench::toMarkdown(runs, bench::Detail::Full, "");
    bench::toGoogleBenchmark(runs);
    const bench::ChartKind kind = bench::chartKinds[bytes.size() % bench::chartKinds.size()].kind;
    bench::toCsv(bench::figureOf(runs, {.kind = kind}));
}

} // namespace

std::string feedReader(const std::string& reader, std::string_view bytes) {
    static const std::map<std::string, void (*)(std::string_view)> readers{{"cascade", readCascade},
                                                                           {"data", readData},
                                                                           {"model", readModel},
                                                                           {"preset", readPreset},
                                                                           {"results", readResults}};
    try {
        readers.at(reader)(bytes);
        return "";
    } catch (const InputError& error) {
        return error.what();
    }
}

} // namespace framerace::test
