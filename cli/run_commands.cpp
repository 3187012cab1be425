// `run` and `verify`.

#include "cli/command.h"
#include "cli/own_algorithm.h"
#include "cli/verifier.h"
#include "engine/run/auto_backend.h"
#include "engine/run/batch.h"
#include "engine/run/export.h"
#include "engine/run/gpu_caveat.h"
#include "engine/run/keep_up.h"
#include "engine/run/remote.h"
#include "engine/run/report.h"
#include "engine/support/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace framerace::cli {

namespace {

struct Request {
    explicit Request(const Catalog& known) : catalog(known) {}

    const Catalog& catalog;
    AlgorithmOperand algorithm;
    std::vector<std::string> inputs;
    JobOptions options;
    std::optional<std::string> frames;
    FrameRange range;
    std::vector<std::string> outputs;
    bool overwrite = false;
    bool json = false;
    bool verifying = false; ///< A user's algorithm then needs no input, since it has cases of its own.
    std::optional<bool> track;
    std::optional<bool> merge;

    /// Also fills in the range, and the inputs if a preset is to supply them.
    Job resolve(const std::stop_token& stop) {
        if (frames)
            range = parseFrameRange(*frames);
        const bool preset = algorithm.isPreset();
        Job job = options.applyTo(algorithm.resolve(catalog).job, stop);
        job.steadying = {track.value_or(job.steadying.track), merge.value_or(job.steadying.merge)};
        if (inputs.empty() && !preset && job.input != generatedInput &&
            !(verifying && job.algorithm->isUsers()))
            throw InputError(fmt::format("name an input: {} or {}",
                                         job.algorithm->input == InputKind::Table
                                             ? "a data set, " + generatedInput
                                             : "an image, a video, a folder, camera:0",
                                         job.input));
        if (inputs.empty())
            inputs = {job.input};
        return job;
    }
};

void printLine(const std::string& line) {
    print(line + "\n");
}

std::string frameName(const Frame& frame, SourceKind kind) {
    if (frame.page)
        return fmt::format("{} page {}", frame.name, *frame.page);
    const bool moving = kind == SourceKind::Video || kind == SourceKind::Camera;
    return moving ? fmt::format("{} frame {}", frame.name, frame.index) : frame.name;
}

/// Empty unless the run was long enough to matter, and mostly waited for its frames.
std::string hintOnDecoding(const BatchSummary& summary, const Job& job) {
    constexpr double shortestMs = 1000;
    const SourceInfo& source = summary.source;
    const double share = summary.starvedMs / summary.milliseconds;
    if (source.kind == SourceKind::Camera || summary.milliseconds < shortestMs || share < 0.6)
        return "";
    const bool mayHelp =
        !job.host && seemsToHaveGpu() && !source.decodesOnGpu && job.reading.decoder != Decoder::Gpu;
    return fmt::format("decoding sets the pace: the algorithm waited for frames {:.0f} % of the time, so a "
                       "faster back end would gain little{}",
                       100 * share, mayHelp ? "; try --decode gpu" : "");
}

/// Feeds the inputs through a batch, and reports on them. After a bad file the rest go on.
class InputLoop {
public:
    InputLoop(const Job& job, const Request& request, bool needsPictures)
        : m_request(request), m_job(job), m_batch(job, {needsPictures, request.range}) {
        m_batch.setProgress(progressPrinter());
    }

    /// Of the input that is being read.
    SourceKind kind() const { return m_kind; }

    /// `plan` is as for a Pipeline. `opened` may be unset.
    int run(const std::function<Preparation(const Frame&)>& plan,
            const std::function<void(const SourceInfo&)>& opened, const std::stop_token& stop) {
        for (const auto& group : groupInputs(m_request.inputs, m_job.algorithm->input)) {
            const std::string name =
                group.size() > 1 ? counted(std::ssize(group), "file", "files") : group.front();
            const Batch::Handlers handlers{
                .frames = {.result =
                               [this](const Result& result) {
                                   reportNotesOn(result.input);
                                   reportFlawOf(result);
                                   reportGpuCaveat(result);
                                   watchCamera(result);
                               },
                           .skipped = [this](const std::string& message) { skip(message); },
                           .plan = plan,
                           .failed =
                               [this](const std::string& message) {
                                   skip(message);
                                   return false;
                               }},
                .opened =
                    [&](const SourceInfo& info) {
                        m_kind = info.kind;
                        m_fps = info.fps;
                        m_cameraMs.clear();
                        if (info.kind == SourceKind::Camera)
                            report(fmt::format("{}: {}, {}", name, info.name, info.detail));
                        if (opened)
                            opened(info);
                    },
                .note = [](const Message& note) { report(withFlags(note)); }};
            try {
                reportPace(name, m_batch.run(group, handlers, stop));
            } catch (const SourceLost& error) {
                report(error.what());
                return Unavailable;
            }
        }
        return m_status;
    }

private:
    void skip(const std::string& message) {
        // A bad model file fails for every input in the same words.
        if (message != std::exchange(m_lastMessage, message))
            report(message);
        m_status = BadInput;
    }

    void reportNotesOn(const Input& input) const {
        if (input.data)
            reportNotes(input.data, m_job);
    }

    void reportFlawOf(const Result& result) {
        if (result.flaw.empty())
            return;
        if (result.flaw != std::exchange(m_lastFlaw, result.flaw))
            report(fmt::format("{}: {} is wrong: {}", frameName(result.input.frame, m_kind), result.backend,
                               result.flaw));
        m_status = std::max<int>(m_status, Differs);
    }

    void reportGpuCaveat(const Result& result) {
        if (result.backend != "cuda" || std::exchange(m_gpusExamined, true))
            return;
        const std::string caveat =
            gpuCaveat(*m_job.algorithm, m_job.resources.gpus, devicesOf(m_job.host.get()).cuda);
        if (!caveat.empty())
            report(caveat);
    }

    /// Says early on if the job cannot keep up, since a camera's run has no end to wait for.
    void watchCamera(const Result& result) {
        constexpr std::size_t enough = 5;
        if (m_kind != SourceKind::Camera || m_cameraMs.size() == enough)
            return;
        m_cameraMs.push_back(result.times.endToEnd);
        if (m_cameraMs.size() < enough)
            return;
        if (const Message advice = adviceToKeepUp(m_job, result.input.frame.picture().size(),
                                                  std::ranges::min(m_cameraMs), m_fps);
            !advice.empty())
            report("hint: " + withFlags(advice));
    }

    void reportPace(const std::string& name, const BatchSummary& summary) {
        if (summary.frames < 2)
            return;
        const bool camera = summary.source.kind == SourceKind::Camera;
        report(fmt::format("{}: {} at {:.1f} frames/s{}", name, counted(summary.frames, "frame", "frames"),
                           1000.0 * static_cast<double>(summary.frames) / summary.milliseconds,
                           camera ? fmt::format(", {} dropped", summary.dropped) : ""));
        if (const std::string hint = hintOnDecoding(summary, m_job);
            !hint.empty() && !std::exchange(m_hinted, true))
            report("hint: " + hint);
    }

    const Request& m_request;
    Job m_job;
    Batch m_batch;
    SourceKind m_kind = SourceKind::Still;
    double m_fps = 0;
    std::vector<double> m_cameraMs; ///< The times of the first frames.
    int m_status = Fine;
    std::string m_lastMessage;
    std::string m_lastFlaw;
    bool m_gpusExamined = false;
    bool m_hinted = false;
};

int run(Request& request, const std::stop_token& stop) {
    const Job job = readyToRun(request.resolve(stop), stop);
    std::vector<std::string> inputs = filesOf(job);
    inputs.insert(inputs.end(), request.inputs.begin(), request.inputs.end());
    Outputs outputs(request.outputs, {.bareMasks = true,
                                      .several = request.inputs.size() > 1,
                                      .inputs = inputs,
                                      .recursive = job.reading.recursive,
                                      .overwrite = request.overwrite});
    InputLoop loop(job, request, outputs.needPictures(job));
    const auto lineFor = [&](const Result& result) {
        return request.json
                   ? toJsonLine(result)
                   : fmt::format("{}: {}, {}, {:.2f} ms on {}", frameName(result.input.frame, loop.kind()),
                                 result.input.describe(), summarise(result.output), result.times.endToEnd,
                                 describePlace(result));
    };
    const auto plan = [&](const Frame& frame) -> Preparation {
        return [&, prepare = outputs.plan(frame)](Result& result) -> Delivery {
            Delivery write = prepare(result); // It names the files, which the line shows.
            return [write = std::move(write), line = lineFor(result)] {
                write();
                printLine(line);
            };
        };
    };
    const auto open = [&](const SourceInfo& info) {
        const FrameRange& range = request.range;
        outputs.open(info, info.kind != SourceKind::Still && range.most > 1 && range.last > range.first);
    };
    const int status = loop.run(plan, open, stop);
    outputs.finish();
    return status;
}

int verify(Request& request, const std::stop_token& stop) {
    request.track = request.merge = false; // A preset may ask for them, but they are no part of a back end.
    request.verifying = true;
    Verifier verifier(request.resolve(stop), stop);
    InputLoop loop(verifier.referenceJob(), request, true);
    Preparation prepare = [&](const Result& result) -> Delivery {
        return [&] { verifier.verify(result, frameName(result.input.frame, loop.kind()), stop); };
    };
    const int status = loop.run([&](const Frame&) { return prepare; }, {}, stop);
    verifier.finish(stop);
    return verifier.status() != Fine ? verifier.status() : status;
}

std::shared_ptr<Request> addRequest(CLI::App& command, const Catalog& catalog, Action& action,
                                    int (*perform)(Request&, const std::stop_token&)) {
    auto request = std::make_shared<Request>(catalog);
    request->algorithm.addTo(command, catalog);
    command.add_option("input", request->inputs,
                       "Images, videos, folders of images, data sets, camera:N, sample:NAME or random");
    command
        .add_option("--frames", request->frames,
                    "Of each input: the first N frames, or a range such as 100..199, counted from 0")
        ->type_name("N|FIRST..LAST");
    request->options.addTo(command, catalog);
    command.callback(
        [=, &action] { action = [=](std::stop_token stop) { return perform(*request, stop); }; });
    return request;
}

} // namespace

void addRunCommands(CLI::App& app, const Catalog& catalog, Action& action) {
    CLI::App& command =
        *app.add_subcommand("run", "Run an algorithm on images, videos, a camera or data sets");
    const auto request = addRequest(command, catalog, action, run);
    command
        .add_option("-o,--output", request->outputs,
                    "A picture, a folder/, a video, a .csv or .jsonl file, or .svm for the scaled queries; "
                    "repeatable")
        ->type_name("PATH")
        ->allow_extra_args(false);
    command.add_flag("--overwrite", request->overwrite,
                     "Let a derived name replace a file in an input's own folder");
    // The flag is read before the folder is opened; see catalogOfFolderIn().
    command.add_flag("--in-process")
        ->description("Run your own algorithm in this process and unchecked, for a debugger or a profiler");
    command.add_flag("--json", request->json, "Print one line of JSON for each frame");
    command.add_flag("--track", request->track,
                     "Follow boxes from frame to frame: number them, smooth them and bridge short gaps");
    command.add_flag("--merge", request->merge,
                     "Make one box of those that several cascades found on an object");

    addRequest(*app.add_subcommand("verify", "Compare every available back end with the reference"), catalog,
               action, verify);
}

} // namespace framerace::cli
