#include "engine/custom/workshop/host_tools.h"

#include "engine/bench/machine.h"
#include "engine/custom/compilers.h"
#include "engine/custom/program_run.h"
#include "engine/custom/tools.h"
#include "engine/media/image_file.h"
#include "engine/support/files.h"
#include "engine/worker/client/errand.h"
#include "engine/worker/server/server.h"

#include <fmt/format.h>

#include <QFileInfo>
#include <QStandardPaths>
#include <QTemporaryDir>

namespace framerace::worker {

template <>
struct Wire<custom::Tool> : WireEnum<custom::Tool::Profiler> {};
template <>
struct Wire<custom::ToolReport> : WireMembers<custom::ToolReport, &custom::ToolReport::clean,
                                              &custom::ToolReport::summary, &custom::ToolReport::text> {};
template <>
struct Wire<custom::MemorySpeeds>
    : WireMembers<custom::MemorySpeeds, &custom::MemorySpeeds::cpu, &custom::MemorySpeeds::gpu> {};

} // namespace framerace::worker

namespace framerace::custom {

namespace {

constexpr double toolSeconds = 300;

/// Empty if it is not installed.
std::string pathOfTool(Tool tool) {
    const QString program = tool == Tool::Sanitizer ? "compute-sanitizer" : "ncu";
    QStringList folders = qEnvironmentVariable("PATH").split(':', Qt::SkipEmptyParts);
    if (const std::string nvcc = compilerFor("any.cu").path; !nvcc.empty())
        folders += QFileInfo(QString::fromStdString(nvcc)).canonicalPath();
    return QStandardPaths::findExecutable(program, folders << "/usr/local/cuda/bin").toStdString();
}

/// The job with its sources, and `picture` if there is one, as files in `folder`. What the window shows may
/// be an older version than that on disk, or a frame that no file holds.
Job stagedIn(const std::string& folder, Job job, const std::optional<Image>& picture) {
    for (const auto& [name, text] : job.algorithm->sources)
        writeFileAtomically(fmt::format("{}/{}", folder, name), text);
    job.algorithm = std::make_shared<Algorithm>(openFolder(folder));
    job.params.set(timeLimitParam, toolSeconds);
    if (picture) {
        job.input = folder + "/input.png";
        job.framing = {};
        job.reading = {};
        writeImage(picture->view(), job.input);
    }
    return job;
}

ToolReport runHere(Tool tool, const Job& job, const std::optional<Image>& picture,
                   const std::stop_token& stop) {
    const std::string program = pathOfTool(tool);
    if (program.empty())
        throw UnavailableError(nameOf(tool) + " is not installed where the job runs");
    const QTemporaryDir folder;
    if (!folder.isValid())
        throw UnavailableError("no temporary folder can be made: " + folder.errorString().toStdString());
    const std::vector<std::string> target =
        commandForTool(stagedIn(folder.path().toStdString(), job, picture));
    const std::string file = fileOfBackend(*job.algorithm, job.backend);
    ToolReport report;
    // Sets the summary unless the tool ends well.
    const auto succeeds = [&](std::vector<std::string> command, const std::string& finding) {
        constexpr int faultStatus = 86;
        if (tool == Tool::Sanitizer)
            command.insert(command.end(),
                           {"--print-limit=20", fmt::format("--error-exitcode={}", faultStatus)});
        // The only other process is the compiler.
        command.insert(command.begin(), {program, "--target-processes=application-only"});
        command.insert(command.end(), target.begin(), target.end());
        const ProgramRun run = runProgram(command, toolSeconds, stop);
        report.text += run.output;
        if (run.timedOut)
            report.summary = fmt::format("{} was ended after {} s.", nameOf(tool), toolSeconds);
        else if (run.output.find("ERR_NVGPUCTRPERM") != std::string::npos)
            report.summary =
                "The driver lets only root read the GPU's counters. The report links to the remedy.";
        else if (run.status == faultStatus || run.output.find("========= Invalid") != std::string::npos)
            report.summary = fmt::format("It found {} in {}.", finding, file);
        else if (run.status != 0)
            report.summary = nameOf(tool) + " could not finish. The report says why.";
        return report.summary.empty();
    };
    // By default ncu locks the card's clocks, which its other users would feel.
    report.clean = tool == Tool::Profiler
                       ? succeeds({"--launch-count=20", "--clock-control=none"}, "")
                       : succeeds({"--tool=memcheck"}, "errors") && succeeds({"--tool=racecheck"}, "a race");
    if (report.clean)
        report.summary = tool == Tool::Profiler ? "This is one call of " + file + '.'
                                                : "No bad access and no race in " + file + '.';
    return report;
}

} // namespace

std::string nameOf(Tool tool) {
    return tool == Tool::Sanitizer ? "compute-sanitizer" : "Nsight Compute";
}

std::vector<Tool> installedTools(const Job& job, const std::stop_token& stop) {
    if (job.host)
        return worker::unpack<std::vector<Tool>>(
            worker::Errand(*worker::workerOf(job), stop).call("tools", Json::object()));
    std::vector<Tool> tools{Tool::Sanitizer, Tool::Profiler};
    std::erase_if(tools, [](Tool tool) { return pathOfTool(tool).empty(); });
    return tools;
}

ToolReport runTool(Tool tool, const Job& job, const Input& input, const std::stop_token& stop) {
    std::optional<Image> picture;
    if (!input.pixels.empty() && !input.frame.withheld)
        picture = Image::copyOf(input.pixels.onHost().view().crop(input.region));
    if (!job.host)
        return runHere(tool, job, picture, stop);
    worker::Errand errand(*worker::workerOf(job), stop);
    Job placed = errand.placeParams(job);
    if (input.frame.withheld)
        placed.input = errand.placeFile(input.frame.name);
    Json body = errand.packJob(placed);
    body["tool"] = worker::pack(tool);
    body["picture"] = worker::pack(picture);
    return worker::unpack<ToolReport>(errand.call("tool", std::move(body)));
}

MemorySpeeds measureMemory(const Job& job, const std::stop_token& stop) {
    if (job.host)
        return worker::unpack<MemorySpeeds>(worker::Errand(*worker::workerOf(job), stop)
                                                .call("memory", {{"gpu", job.resources.gpus.front()}}));
    const bench::Machine machine = bench::describeMachine({job.resources.gpus.front()}, stop);
    return {machine.memoryBandwidth, machine.gpus.empty() ? 0 : machine.gpus.front().bandwidth.memory};
}

void addToolServices(worker::Services& services) {
    services.handlers["tools"] = [](const worker::Request&) { return worker::pack(installedTools({})); };
    services.handlers["memory"] = [](const worker::Request& request) {
        return worker::pack(
            measureMemory({.resources = {.gpus = {worker::unpack<int>(request.body, "gpu")}}}, request.stop));
    };
    services.handlers["tool"] = [](const worker::Request& request) {
        const Job job = request.job();
        worker::expect(job.algorithm->isUsers(), "a tool needs a user's algorithm");
        return worker::pack(runHere(worker::unpack<Tool>(request.body, "tool"), job,
                                    worker::unpack<std::optional<Image>>(request.body, "picture"),
                                    request.stop));
    };
}

} // namespace framerace::custom
