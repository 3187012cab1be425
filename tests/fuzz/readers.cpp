#include "tests/fuzz/readers.h"

#include "engine/bench/compare.h"
#include "engine/bench/documents.h"
#include "engine/data/confusion.h"
#include "engine/data/data_file.h"
#include "engine/data/libsvm_export.h"
#include "engine/data/model_file.h"
#include "engine/data/scoring.h"
#include "engine/media/picture_source.h"
#include "engine/model/preset.h"
#include "engine/run/report.h"
#include "engine/support/text.h"
#include "engine/tune/figures.h"
#include "engine/tune/summary.h"
#include "kernels/cascade/cascade.h"
#include "kernels/core/error.h"
#include "kernels/svm/svm.h"
#include "kernels/window/window.h"
#include "tests/support/catalog.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

namespace framerace::test {

namespace {

/// A path that reads as these bytes until the next call for that slot.
std::string asFile(std::string_view bytes, int slot = 0) {
    static const std::array descriptors{::memfd_create("first", 0), ::memfd_create("second", 0)};
    const int descriptor = descriptors.at(slot);
    if (::ftruncate(descriptor, 0) != 0 ||
        ::pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        throw std::runtime_error("the input cannot be stored");
    return "/proc/self/fd/" + std::to_string(descriptor);
}

void require(bool holds, const char* what) {
    if (!holds)
        throw std::logic_error(what);
}

/// For what must not be refused, such as a file that we wrote ourselves.
void requireAccepted(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        throw std::logic_error(error.what());
    }
}

/// Removes the text up to and including the first `end`, and returns it without that.
std::string_view takeUpTo(char end, std::string_view& text) {
    const std::string_view taken = text.substr(0, text.find(end));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

void readCascade(std::string_view bytes) {
    const Cascade cascade = Cascade::parse(bytes, "input");
    cascade.describe();
    Image noise({40, 36}, 1);
    std::generate_n(noise.data(), noise.bytes(), std::minstd_rand());
    const Execution serial{Target::Serial};
    const Execution cpu{Target::Cpu, 1};
    const cascade::Params options{.scaleFactor = 1.5,
                                  .minNeighbors = 0,
                                  .scaling = bytes.size() / 2 % 2 == 0 ? Scaling::Image : Scaling::Features,
                                  .followStageTree = bytes.size() % 2 == 0};
    require(cascade.detect(noise.view(), options, serial) == cascade.detect(noise.view(), options, cpu),
            "the back ends disagree");
    const window::Params ensemble{
        .features = stumpCount(cascade), .threshold = 0, .stride = 4, .scaleFactor = 2, .minNeighbors = 0};
    if (ensemble.features > 0 && whyNoEnsemble(cascade, ensemble.features).empty())
        require(window::Detector(serial).detect(noise.view(), cascade, ensemble) ==
                    window::Detector(cpu).detect(noise.view(), cascade, ensemble),
                "the sliding window's back ends disagree");
}

/// Takes a first line such as "--scale=0..1 --text=one-hot" off the text. No flag may name a file.
Job jobOfFlags(const std::string& algorithm, std::string_view& text) {
    Job job = jobOf(algorithm);
    for (std::string_view flags = text.starts_with("--") ? takeUpTo('\n', text) : ""; !flags.empty();) {
        std::string_view flag = takeUpTo(' ', flags);
        const std::string name(takeUpTo('=', flag));
        const ParamSpec& spec = algorithmOf(algorithm).param(name.starts_with("--") ? name.substr(2) : "");
        if (spec.type() != ParamType::File)
            job.params.set(spec.id, spec.parse(std::string(flag)));
    }
    return job;
}

/// Runs the job on two back ends, and writes the answer in every form.
std::shared_ptr<const Problem> classify(Job job) {
    const Input input = makeInput({.content = readDataFile(job.input), .name = job.input}, job);
    auto problem = input.data.sharedProblem();
    const auto finite = [](const auto& values) {
        return std::ranges::all_of(values, [](double x) { return std::isfinite(x); });
    };
    for (const Rows* rows : {&problem->training, &problem->queries})
        require(finite(rows->floats.view().values()) &&
                    finite(std::span(rows->view().values, rows->view().entries())),
                "a feature is not finite");
    job.resources.threads = 1;
    job.backend = "serial";
    const Result result = Runner().run(job, input);
    job.backend = "cpu";
    require(compareOutputs(result.output, Runner().run(job, input).output).identical(),
            "the back ends disagree");
    toJsonLine(result);
    toCsvRows(result);
    formatQueries(*problem);
    if (problem->encoding.classes.count() < 50)
        Confusion(*problem, std::get<Labels>(result.output)).toCsv();
    return problem;
}

void classifyFiles(Job job, std::string_view rows, std::string_view queries) {
    job.input = asFile(rows);
    if (!queries.empty())
        job.params.set("train", std::exchange(job.input, asFile(queries, 1)));
    const auto problem = classify(job);
    const Encoding& encoding = problem->encoding;
    requireAccepted([&] {
        encodingOfModel("the trailer", "\n" + modelTrailer(encoding), encoding.dimensions(),
                        problem->training.labels, encoding.firstIndex);
    });
}

void readData(std::string_view bytes) {
    const Job job = jobOfFlags("knn", bytes);
    const std::string_view rows = takeUpTo('\f', bytes);
    classifyFiles(job, rows, bytes);
}

/// Any byte may occur in these, so there is no file of queries.
void readBinary(std::string_view bytes) {
    const Job job = jobOfFlags("knn", bytes);
    classifyFiles(job, bytes, {});
}

/// The SVM keeps rows sparse, and reads class weights. Its model is made at random, since training can take
/// long.
void readSparse(std::string_view bytes) {
    Job job = jobOfFlags("svm", bytes);
    job.params.set("model-from", std::string("random"));
    const std::string_view rows = takeUpTo('\f', bytes);
    classifyFiles(job, rows, bytes);
}

void readModel(std::string_view bytes) {
    Job job = jobOfFlags("svm", bytes);
    const std::string_view text = takeUpTo('\f', bytes);
    const svm::Model model = svm::parseModel(text, "input");
    requireAccepted([&] {
        const std::string written = svm::formatModel(model);
        require(svm::formatModel(svm::parseModel(written, "copy")) == written,
                "a model changes when it is saved");
    });
    job.params.set("model", asFile(text));
    job.input = asFile(bytes.empty() ? "1 1:0.5 2:-1\n2 1:3 2:2 3:0.25\n" : bytes, 1);
    classify(job);
}

void readPicture(std::string_view bytes) {
    const auto source = openPictures({asFile(bytes)}, {.grayIsEnough = bytes.size() % 2 == 0});
    for (int page = 0; page < 4 && page < source->info().frames; ++page)
        require(source->read({}).value().hasPicture(), "a page is empty");
}

void readPreset(std::string_view bytes) {
    const Preset preset = loadPreset(asFile(bytes), catalog());
    const bench::Plan plan = bench::planOf(preset);
    toCommandLine(preset.job);
    toCommandLine(preset.job, plan);
    requireAccepted([&] {
        bench::jobAt(preset.job, plan, plan.settings().back());
        require(jobFromJson(toJson(preset.job), catalog()) == preset.job, "a job changes when it is saved");
        const Json saved = toJson(plan);
        require(toJson(bench::planFromJson(saved, *preset.job.algorithm)) == saved,
                "a plan changes when it is saved");
    });
}

/// The length of the file picks the kind of chart and of document, which keeps a run short.
void readResults(std::string_view bytes) {
    std::vector runs{bench::loadResults(asFile(bytes), catalog())};
    const std::string baseline = runs[0].plan.baseline;
    const bench::ChartKind kind = bench::chartKinds[bytes.size() % bench::chartKinds.size()].kind;
    if (bytes.size() % 3 == 0)
        bench::addRun(runs, runs[0]);
    requireAccepted([&] { bench::toCsv(bench::figureOf(runs, {kind, baseline})); });
    const std::array<std::function<void()>, 5> documents{
        [&] { bench::toMarkdown(runs, bench::Detail::Brief, baseline); },
        [&] { bench::toLatex(runs, bench::Detail::Brief, baseline); },
        [&] { bench::toHtml(runs, {}, baseline); }, [&] { bench::toGoogleBenchmark(runs); },
        [&] { bench::saveResults(runs[0], "/dev/null"); }};
    requireAccepted(documents.at(bytes.size() % documents.size()));
    if (std::ranges::any_of(runs[0].points, &bench::Point::counts))
        toText(bench::compareRuns(runs[0], runs[0]).table());
}

/// A search that is read can be put in words, drawn and saved.
void readSearch(std::string_view bytes) {
    const tune::Results results = tune::loadResults(asFile(bytes), catalog());
    requireAccepted([&] {
        for (const tune::Chart chart : chartsOf(results))
            figureOf(results, chart);
        toMarkdown(documentOf(results));
        toLatex(paperOf(results));
        toCsv(results);
        if (const tune::Point* best = results.best())
            results.jobOf(*best);
        saveResults(results, "/dev/null");
    });
}

/// Boxes that are read can be matched to pictures and scored.
void readTrueBoxes(std::string_view bytes) {
    const Truth truth = parseTruth("a.txt", std::string(bytes));
    const std::vector<Detection> found{{{10, 20, 30, 40}}, {{0, 0, 64, 64}}};
    const MatchedTruth matched = matchTruth(truth, {{"x/a.jpg"}, {"y/b.jpg"}, {"c.avi", 0}, {"c.avi", 1}});
    for (const std::optional<TruthEntry>& entry : matched.pictures) {
        if (!entry)
            continue;
        entry->misfit({200, 100});
        const std::array scores{scorePicture(found, entry->boxesOn({200, 100}))};
        const double precision = averagePrecision(scores);
        require(precision >= 0 && precision <= 1, "the average precision is out of range");
    }
}

} // namespace

std::string feedReader(const std::string& reader, std::string_view bytes) {
    static const std::map<std::string, void (*)(std::string_view)> readers{
        {"binary", readBinary}, {"cascade", readCascade}, {"data", readData},      {"model", readModel},
        {"packet", readPacket}, {"picture", readPicture}, {"preset", readPreset},  {"results", readResults},
        {"search", readSearch}, {"sparse", readSparse},   {"truth", readTrueBoxes}};
    try {
        readers.at(reader)(bytes);
        return "";
    } catch (const InputError& error) {
        return error.what();
    }
}

} // namespace framerace::test
