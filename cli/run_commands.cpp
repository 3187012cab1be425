// `run` and `verify`.

#include "cli/command.h"
#include "engine/model/preset.h"
#include "engine/run/export.h"
#include "engine/run/open_input.h"
#include "engine/run/pipeline.h"
#include "engine/run/report.h"
#include "engine/support/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <limits>

namespace framerace::cli {

namespace {

struct Request {
    explicit Request(const Catalog& known) : catalog(known) {}

    const Catalog& catalog;
    std::string algorithm;
    std::vector<std::string> inputs;
    JobOptions options;
    std::int64_t frames = std::numeric_limits<std::int64_t>::max();
    std::string output;
    bool json = false;

    /// Also fills in the inputs, if a preset is to supply them.
    Job resolve() {
        if (frames < 1)
            throw InputError(fmt::format("frames must be at least 1, not {}", frames));
        const bool preset = looksLikePreset(algorithm);
        Job job =
            options.applyTo(preset ? loadPreset(algorithm, catalog).job : defaultJob(catalog.get(algorithm)));
        if (inputs.empty() && !preset && job.input != generatedInput)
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

/// Thrown by a handler when --frames is reached.
struct Enough {};

void printLine(const std::string& line) {
    print(line + "\n");
}

std::string frameName(const Frame& frame, SourceKind kind) {
    const bool moving = kind == SourceKind::Video || kind == SourceKind::Camera;
    return moving ? fmt::format("{} frame {}", frame.name, frame.index) : frame.name;
}

/// Feeds the inputs through a pipeline. A bad file is reported, and the rest go on.
class Batch {
public:
    using Consumer = std::function<void(const Result&, const SourceInfo&)>;

    Batch(const Job& job, const Request& request) : m_request(request), m_job(job), m_pipeline(job) {
        m_pipeline.setProgress(progressPrinter());
    }

    int run(const Consumer& consume, const std::stop_token& stop) {
        for (const std::string& input : m_request.inputs) {
            bool consuming = false;
            try {
                runOne(input, stop, [&](const Result& result, const SourceInfo& info) {
                    consuming = true;
                    consume(result, info);
                    consuming = false;
                });
            } catch (const SourceLost& error) {
                report(error.what());
                return Unavailable;
            } catch (const InputError& error) {
                if (consuming)
                    throw;
                skip(error.what());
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

    void runOne(const std::string& input, const std::stop_token& stop, const Consumer& consume) {
        const auto source =
            openInput(input, {m_job.reading, m_pipeline.hostMemory()}, m_job.algorithm->input);
        const SourceInfo info = source->info();
        const bool camera = info.kind == SourceKind::Camera;
        if (camera)
            report(fmt::format("{}: {}, {}", input, info.name, info.detail));

        std::int64_t done = 0;
        std::int64_t seen = 0;
        Clock::time_point start;
        const auto take = [&](const Result& result) {
            const Frame& frame = result.input.frame;
            for (const Message& note : frame.notes)
                report(frame.name + ": " + withFlags(note));
            if (result.input.data)
                reportNotes(result.input.data, m_job);
            if (done == 0)
                start = result.started;
            consume(result, info);
            seen = frame.index + 1;
            if (++done == m_request.frames)
                throw Enough();
        };
        try {
            m_pipeline.run(*source, {take, [&](const std::string& message) { skip(message); }}, stop);
        } catch (const Enough&) {
            // As asked.
        } catch (const Cancelled&) {
            if (!camera) // Ctrl-C is the usual end of a camera's run.
                throw;
        }
        if (done > 1)
            report(fmt::format("{}: {} at {:.1f} frames/s{}", input, counted(done, "frame", "frames"),
                               1000.0 * static_cast<double>(done) / millisecondsBetween(start, Clock::now()),
                               camera ? fmt::format(", {} dropped", seen - done) : ""));
    }

    const Request& m_request;
    Job m_job;
    Pipeline m_pipeline;

    int m_status = Fine;
    std::string m_lastMessage;
};

int run(Request& request, const std::stop_token& stop) {
    const Job job = request.resolve();
    Batch batch(job, request);
    std::vector<std::string> inputs = filesOf(job);
    inputs.insert(inputs.end(), request.inputs.begin(), request.inputs.end());
    std::unique_ptr<ResultWriter> writer;
    const auto consume = [&](const Result& result, const SourceInfo& info) {
        if (!writer && !request.output.empty())
            writer =
                makeWriter(request.output, {.bareMasks = true,
                                            .several = request.inputs.size() > 1 ||
                                                       (info.kind != SourceKind::Still && request.frames > 1),
                                            .fps = info.fps,
                                            .realTime = info.kind == SourceKind::Camera,
                                            .inputs = inputs});
        if (writer)
            writer->write(result);
        const Frame& frame = result.input.frame;
        printLine(request.json ? toJsonLine(result)
                               : fmt::format("{}: {}, {}, {:.2f} ms on {}", frameName(frame, info.kind),
                                             result.input.describe(), summarise(result.output),
                                             result.times.endToEnd, result.backend));
    };
    const int status = batch.run(consume, stop);
    if (writer)
        writer->finish();
    return status;
}

/// Holds the other back ends to the reference's result.
class Verifier {
public:
    explicit Verifier(Job job) : m_job(std::move(job)), m_algorithm(*m_job.algorithm) {
        // A back end or GPU set that was asked for must run; of the others, those that can.
        const bool asked =
            m_job.backend != "auto" || m_job.resources.gpus != Resources().gpus || asksForOpenCl(m_job);
        m_required = asked ? chooseBackend(m_job).id : "";
        for (const BackendSpec& spec : m_algorithm.backends) {
            if (spec.kind == BackendKind::Reference)
                m_reference = spec.id;
            else if (m_job.backend == "auto" || m_job.backend == spec.id)
                m_others.push_back(&spec);
        }
    }

    Job referenceJob() const { return on(m_reference); }
    int status() const { return m_status; }

    void verify(const Result& reference, SourceKind kind, const std::stop_token& stop) {
        printLine(fmt::format("{}: {} on {}", frameName(reference.input.frame, kind),
                              summarise(reference.output), reference.backend));
        for (const BackendSpec* spec : m_others)
            printLine(fmt::format("  {:<7} {}", spec->id, verdict(*spec, reference, stop)));
    }

private:
    Job on(const std::string& backend) const {
        Job job = m_job;
        job.backend = backend;
        return job;
    }

    std::string verdict(const BackendSpec& spec, const Result& reference, const std::stop_token& stop) {
        if (const std::string why = whyUnavailable(spec, m_job.params, m_job.resources); !why.empty())
            return "skipped: " + why;
        try {
            const Result result = m_runner.run(on(spec.id), reference.input, Timing::EndToEnd, stop);
            const Agreement agreement = m_algorithm.compare(reference.output, result.output);
            if (agreement.identical())
                return m_algorithm.isExact() ? "identical" : "agrees within the tolerance";
            m_status = Differs;
            return "DIFFERS: " + agreement.detail;
        } catch (const UnavailableError& error) {
            // A peer may refuse a file that we read; a failure of our own is never a skip.
            if (spec.kind != BackendKind::Peer || spec.id == m_required)
                throw;
            return std::string("skipped: ") + error.what();
        }
    }

    Job m_job;
    const Algorithm& m_algorithm;
    std::string m_reference;
    std::string m_required;
    std::vector<const BackendSpec*> m_others;
    Runner m_runner;
    int m_status = Fine;
};

int verify(Request& request, const std::stop_token& stop) {
    Verifier verifier(request.resolve());
    const int status = Batch(verifier.referenceJob(), request)
                           .run([&](const Result& result,
                                    const SourceInfo& info) { verifier.verify(result, info.kind, stop); },
                                stop);
    return verifier.status() != Fine ? verifier.status() : status;
}

std::shared_ptr<Request> addRequest(CLI::App& command, const Catalog& catalog, Action& action,
                                    int (*perform)(Request&, const std::stop_token&)) {
    auto request = std::make_shared<Request>(catalog);
    command.add_option("algorithm", request->algorithm, join(catalog.ids(), ", ") + ", or a preset")
        ->required();
    command.add_option("input", request->inputs,
                       "Images, videos, folders of images, data sets, camera:N, sample:NAME or random");
    command.add_option("--frames", request->frames, "Stop after this many frames of each input")
        ->type_name("N");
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
        .add_option("-o,--output", request->output, "A picture, a folder/, a video, or a .csv or .jsonl file")
        ->type_name("PATH");
    command.add_flag("--json", request->json, "Print one line of JSON for each frame");

    addRequest(*app.add_subcommand("verify", "Compare every available back end with the reference"), catalog,
               action, verify);
}

} // namespace framerace::cli
