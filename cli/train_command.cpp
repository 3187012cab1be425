// `train`.

#include "cli/command.h"
#include "engine/data/libsvm_export.h"
#include "engine/data/model_file.h"
#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace framerace::cli {

namespace {

struct TrainRequest {
    std::string algorithm;
    std::string data;
    std::string output;
    std::string rangeFile;
    JobOptions options;
};

std::string scaledRowsNote(const TrainRequest& request, const Encoding& encoding) {
    std::string note = fmt::format(
        "{}: svm-predict needs its rows scaled as the training rows were; `{}` writes them", request.output,
        shellLine(
            {"framerace", "run", request.algorithm, "FILE", "--model", request.output, "-o", "scaled.svm"}));
    if (!request.rangeFile.empty())
        return note +
               fmt::format(", and so does `{}`", shellLine({"svm-scale", "-r", request.rangeFile, "FILE"}));
    return note + (encoding.columns.empty() ? ", and --save-range makes a range file for svm-scale" : "");
}

int train(const TrainRequest& request, const Catalog& catalog, const std::stop_token& stop) {
    const AlgorithmPtr asked = catalog.find(request.algorithm);
    if (!asked || asked->trainedBy.empty())
        throw InputError(fmt::format("only {} can be trained, not '{}'", join(trainableIn(catalog), ", "),
                                     request.algorithm));
    Job job = defaultJob(catalog.get(asked->trainedBy));
    job.input = request.data;
    job = request.options.applyTo(job, stop);
    // What would fail at the end is found before the wait.
    checkOutputPath(request.output, filesOf(job));
    if (!request.rangeFile.empty()) {
        checkOutputPath(request.rangeFile, filesOf(job));
        if (canonicalPath(request.rangeFile) == canonicalPath(request.output))
            throw InputError(request.output + ": is named both for the model and for the range file");
    }
    chooseBackend(job);

    const Input input = makeTrainingInput(readFirstFrame(job, stop), job, stop);
    const Encoding& encoding = input.data.problem().encoding;
    const std::string ranges = request.rangeFile.empty() ? "" : formatRangeFile(encoding);
    const std::string backend = chooseBackend(job, input.operand()).id;
    reportNotes(input.data, job);
    report(fmt::format("{}: {}; training on {}", job.input, input.describe(), backend));
    Runner runner;
    runner.progress = progressPrinter();
    const Result result = runner.run(job, input, Timing::EndToEnd, stop);

    const auto& trained = std::get<Labels>(result.output);
    const std::string text = formatModelFile(std::get<TrainedModel>(trained.basis));
    throwIfStopped(stop);
    writeFileAtomically(request.output, text);
    if (!request.rangeFile.empty())
        writeFileAtomically(request.rangeFile, ranges);
    if (needsScaledRows(encoding))
        report(scaledRowsNote(request, encoding));
    const std::string test = trained.classes.empty() ? "" : "; " + summarise(result.output);
    fmt::print("{}: {}, {:.2f} ms on {}{}\n", request.output, trained.detail, result.times.endToEnd,
               describePlace(result), test);
    return Fine;
}

} // namespace

std::vector<std::string> trainableIn(const Catalog& catalog) {
    std::vector<std::string> ids;
    for (const AlgorithmPtr& algorithm : catalog.all())
        if (!algorithm->trainedBy.empty())
            ids.push_back(algorithm->id);
    return ids;
}

void addTrainCommand(CLI::App& app, const Catalog& catalog, Action& action) {
    CLI::App& command = *app.add_subcommand("train", "Train a model on a data set");
    const auto request = std::make_shared<TrainRequest>();
    command.add_option("algorithm", request->algorithm, join(trainableIn(catalog), ", "))->required();
    command.add_option("data", request->data, "A data set, sample:NAME or random")->required();
    command.add_option("-o,--output", request->output, "The model file, which svm-predict reads too")
        ->type_name("MODEL")
        ->required();
    command.add_option("--save-range", request->rangeFile, "Also write the scaling, for svm-scale -r")
        ->type_name("FILE");
    Catalog trainers;
    for (const std::string& id : trainableIn(catalog))
        trainers.add(*catalog.get(catalog.get(id)->trainedBy));
    request->options.addTo(command, trainers);
    command.callback([=, &catalog, &action] {
        action = [=, &catalog](std::stop_token stop) { return train(*request, catalog, stop); };
    });
}

} // namespace framerace::cli
