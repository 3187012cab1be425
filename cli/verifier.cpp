#include "cli/verifier.h"

#include "cli/own_algorithm.h"
#include "engine/custom/folder.h"
#include "engine/custom/trials.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace framerace::cli {

namespace {

std::string describeKernel(const custom::KernelResources& kernel) {
    constexpr std::size_t longestName = 60; // Those in libraries fill a page.
    const std::string& name = kernel.name;
    return fmt::format(
        "{}: {}, {} of static shared memory, {}",
        name.size() > longestName ? name.substr(0, std::min(name.find('<'), longestName)) + "<...>" : name,
        counted(kernel.registers, "register", "registers"), counted(kernel.sharedBytes, "byte", "bytes"),
        kernel.spillStoreBytes > 0 ? counted(kernel.spillStoreBytes, "byte", "bytes") + " spilled"
                                   : "no spills");
}

} // namespace

Verifier::Verifier(Job job, const std::stop_token& stop)
    : m_job(std::move(job)), m_algorithm(*m_job.algorithm) {
    m_reference = m_algorithm.findBackend(BackendKind::Reference)->id;
    std::vector<std::string> chosen{m_reference};
    for (const BackendSpec& spec : m_algorithm.backends) {
        if (spec.id != m_reference && (m_job.backend == "auto" || m_job.backend == spec.id)) {
            m_others.push_back(&spec);
            chosen.push_back(spec.id);
        }
    }
    m_builds = compileAndReport(m_job, chosen, stop);
    if (!m_builds.empty() && m_builds.front().status == custom::BuildStatus::Failed)
        throw InputError(m_builds.front().problem);
    // A back end or GPU set that was asked for must run; of the others, those that can.
    const bool asked = m_job.backend != "auto" || namesGpus(m_job) || asksForOpenCl(m_job);
    m_required = asked ? chooseBackend(m_job).id : "";
}

Job Verifier::on(const std::string& backend) const {
    Job job = m_job;
    job.backend = backend;
    return job;
}

void Verifier::printLine(const std::string& backend, const std::string& text) const {
    std::size_t width = 7;
    for (const BackendSpec* spec : m_others)
        width = std::max(width, spec->id.size());
    print(fmt::format("  {:<{}} {}\n", backend, width, text));
}

const char* Verifier::agreeing() const {
    return m_algorithm.isExact() ? "identical" : "agrees within the tolerance";
}

void Verifier::verify(const Result& reference, const std::string& frameName, const std::stop_token& stop) {
    print(fmt::format("{}: {} on {}\n", frameName, summarise(reference.output), describePlace(reference)));
    if (!reference.flaw.empty()) {
        printLine(m_reference, "IS WRONG: " + reference.flaw);
        m_status = std::max<int>(m_status, Differs);
    }
    for (const BackendSpec* spec : m_others)
        printLine(spec->id, verdict(*spec, reference, stop));
}

/// What to say in place of a verdict if the back end cannot run on any input; else "".
std::string Verifier::obstacleTo(const BackendSpec& spec) {
    const auto build = std::ranges::find(m_builds, spec.id, &custom::FileBuild::backend);
    if (build != m_builds.end() && build->status == custom::BuildStatus::Failed) {
        m_status = std::max<int>(m_status, BadInput);
        return "DOES NOT COMPILE: " + build->problem;
    }
    if (const std::string why = whyUnavailable(spec, m_job); !why.empty())
        return "skipped: " + why;
    const bool noCompiler = build != m_builds.end() && build->status == custom::BuildStatus::NoCompiler;
    return noCompiler && spec.id != m_required ? "skipped: " + build->problem : "";
}

std::string Verifier::verdict(const BackendSpec& spec, const Result& reference, const std::stop_token& stop) {
    if (std::string obstacle = obstacleTo(spec); !obstacle.empty())
        return obstacle;
    if (const std::string why = spec.refusalOf(reference.input.operand());
        !why.empty() && spec.id != m_required)
        return "skipped: " + why;
    if (m_failed.contains(spec.id))
        return "skipped: it has failed before";
    try {
        const bool audits = m_algorithm.isUsers() && m_audited.insert(spec.id).second;
        const Result result =
            m_runner.run(on(spec.id), reference.input, audits ? Timing::Audited : Timing::EndToEnd, stop);
        const Agreement agreement = judge(m_algorithm, reference.output, result);
        if (agreement.identical())
            return agreeing();
        m_status = std::max<int>(m_status, Differs);
        return "DIFFERS: " + agreement.detail;
    } catch (const Error& error) {
        throwIfStopped(stop);
        const bool unavailable = dynamic_cast<const UnavailableError*>(&error) != nullptr;
        if (m_algorithm.isUsers()) {
            m_status = std::max<int>(m_status, unavailable ? Unavailable : BadInput);
            m_failed.insert(spec.id);
            return std::string("FAILS: ") + error.what();
        }
        // A peer may refuse a file that we read; a failure of our own is never a skip.
        if (!unavailable || spec.kind != BackendKind::Peer || spec.id == m_required)
            throw;
        return std::string("skipped: ") + error.what();
    }
}

void Verifier::runTrials(const std::stop_token& stop) {
    custom::Trials trials(m_job);
    print(fmt::format("{} further cases, of odd and tiny sizes{}\n", trials.count(),
                      custom::manifestOf(m_algorithm).params.empty() ? "" : " and with random parameters"));
    const auto passes = [&](const std::string& backend) {
        const auto failure = trials.firstFailure(backend, stop);
        if (!failure)
            return true;
        printLine(backend,
                  fmt::format("{}; the smallest case is {}: {}", failure->wrongAnswer ? "DIFFERS" : "FAILS",
                              custom::describeTrial(failure->job), failure->what));
        printLine("", toCommandLine(failure->job));
        m_status = std::max<int>(m_status, failure->wrongAnswer ? Differs : Unavailable);
        return false;
    };
    if (!passes(m_reference))
        return; // There is nothing to hold the others to.
    if (m_others.empty())
        printLine(m_reference, "runs cleanly, and has no contender");
    for (const BackendSpec* spec : m_others)
        if (obstacleTo(*spec).empty() && passes(spec->id))
            printLine(spec->id, agreeing());
}

void Verifier::finish(const std::stop_token& stop) {
    if (!m_algorithm.isUsers())
        return;
    runTrials(stop);
    for (const custom::FileBuild& build : m_builds) {
        if (build.status != custom::BuildStatus::Built || build.architecture.empty())
            continue;
        print(fmt::format("{} compiles for {}\n", build.file, build.architecture));
        for (const custom::KernelResources& kernel : build.kernels)
            print("  " + describeKernel(kernel) + "\n");
    }
}

} // namespace framerace::cli
