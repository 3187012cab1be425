// `train`.

#include "cli/command.h"
#include "engine/core/files.h"
#include "engine/core/runner.h"
#include "engine/data/problem.h"
#include "kernels/core/error.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace framerace::cli {

namespace {

struct Request {
    std::string algorithm;
    std::string data;
    std::string output;
    JobOptions options;
};

int train(const Request& request, const std::stop_token& stop) {
    if (request.algorithm != "svm")
        throw InputError(fmt::format("only svm can be trained, not '{}'", request.algorithm));
    Job job = defaultJob("svm-train");
    job.input = request.data;
    job = request.options.applyTo(job);
    if (job.framing != Framing())
        throw InputError("size, fit, region and mirror apply to pictures only");
    // What would fail at the end is found before the wait.
    checkOutputPath(request.output, filesOf(job));
    const std::string backend = chooseBackend(job).id;

    const auto problem =
        loadProblem(job.input, job.params, {.precision = Precision::Double, .trainingOnly = true}, stop);
    reportNotes(*problem, job.params);
    report(fmt::format("{}: {}; training on {}", job.input, problem->description, backend));
    Runner runner;
    runner.progress = progressPrinter();
    const Result result = runner.run(job, {.data = problem}, Timing::EndToEnd, stop);

    const auto& trained = std::get<Labels>(result.output);
    const std::string text = trained.model();
    throwIfStopped(stop);
    writeFileAtomically(request.output, text);
    const std::string test = trained.classes.empty() ? "" : "; " + summarise(result.output);
    fmt::print("{}: {}, {:.2f} ms on {}{}\n", request.output, trained.detail, result.times.endToEnd, backend,
               test);
    return Fine;
}

} // namespace

void addTrainCommand(CLI::App& app, Action& action) {
    CLI::App& command = *app.add_subcommand("train", "Train a model on a data set");
    const auto request = std::make_shared<Request>();
    command.add_option("algorithm", request->algorithm, "svm")->required();
    command.add_option("data", request->data, "A data set, sample:NAME or random")->required();
    command.add_option("-o,--output", request->output, "The model file, which svm-predict reads too")
        ->type_name("MODEL")
        ->required();
    request->options.addTo(command);
    command.callback([=, &action] { action = [=](std::stop_token stop) { return train(*request, stop); }; });
}

} // namespace framerace::cli
