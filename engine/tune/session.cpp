#include "engine/tune/session.h"

#include "engine/bench/machine.h"
#include "engine/bench/wording.h"
#include "engine/media/picture_source.h"
#include "engine/run/runner.h"
#include "engine/support/host.h"
#include "engine/tune/summary.h"
#include "kernels/core/thread_pool.h"
#include "kernels/cuda/devices.h"

#include <QDateTime>
#include <QFile>
#include <fmt/format.h>

#include <filesystem>
#include <numeric>

namespace framerace::tune {

namespace {

std::string hardwareOf(const BackendSpec& spec, const Resources& resources) {
    bench::Machine machine{
        .cpu = withoutTrademarks(cpuName()),
        .threads = std::min(resources.threads > 0 ? resources.threads : maxThreads, availableThreads())};
    if (spec.kind == BackendKind::OpenCl)
        machine.openCl = bench::describeOpenCl(resources.openClDevice);
    for (const int index : spec.kind == BackendKind::Gpu ? resources.gpus : std::vector<int>()) {
        cuda::createContext(index);
        if (machine.gpu(index) == nullptr)
            machine.gpus.push_back({index, cuda::device(index).name});
    }
    return machine.hardware();
}

/// Collects the places that have equal keys, in the order in which the keys first come.
std::vector<std::vector<std::size_t>> groupBy(const std::vector<std::size_t>& places, const auto& keyOf) {
    std::vector<decltype(keyOf(0))> keys;
    std::vector<std::vector<std::size_t>> groups;
    for (const std::size_t place : places) {
        auto key = keyOf(place);
        const std::size_t group = std::ranges::find(keys, key) - keys.begin();
        if (group == keys.size()) {
            keys.push_back(std::move(key));
            groups.emplace_back();
        }
        groups[group].push_back(place);
    }
    return groups;
}

} // namespace

std::vector<std::string> namedFiles(const Results& results) {
    std::vector<std::string> files = filesOf(results.job);
    files.erase(files.begin());
    for (const Axis& axis : results.search.axes)
        if (const ParamSpec* spec = results.job.algorithm->findParam(axis.name); spec && spec->files.describe)
            files.insert(files.end(), axis.values.begin(), axis.values.end());
    return files;
}

Session::Session(Results& grown, const Observer& observer, std::stop_token token)
    : results(grown),
      stop(std::move(token)),
      settings(grown.search.plan().settings()),
      m_observer(observer),
      m_earlierSeconds(grown.seconds),
      m_earlierSteps(grown.stepsDone) {
    const Algorithm& algorithm = *results.job.algorithm;
    for (const Setting& setting : settings)
        jobs.push_back(jobAt(results.job, results.search, setting));
    // A misspelt file is reported at once, not when its turn comes.
    for (const Axis& axis : results.search.axes)
        if (const ParamSpec* spec = algorithm.findParam(axis.name); spec && spec->files.describe)
            std::ranges::for_each(axis.values, spec->files.describe);
    for (const std::string& file : namedFiles(results))
        addFile(file);
}

void Session::run() {
    try {
        if (results.detects())
            searchDetector(*this);
        else
            searchClassifier(*this);
    } catch (...) {
        publish();
        throw;
    }
    publish();
}

void Session::addContents(std::string_view bytes) {
    constexpr std::size_t stretch = 1 << 22;
    for (std::size_t first = 0; first < bytes.size(); first += stretch) {
        throwIfStopped(stop);
        m_hash.addData(bytes.substr(first, stretch));
    }
}

/// What comes with the program is known by its name, and a file that cannot be read fails when it is needed.
void Session::addFile(const std::string& path) {
    addContents(path);
    QFile file{std::filesystem::path(path)};
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(path, unknown) || !file.open(QIODevice::ReadOnly))
        return;
    for (QByteArray bytes; !(bytes = file.read(1 << 20)).isEmpty();)
        addContents({bytes.constData(), static_cast<std::size_t>(bytes.size())});
}

std::unique_ptr<BatchBackend> Session::begin(const BackendSpec& spec, std::int64_t steps) {
    const Resources& resources = results.job.resources;
    for (std::size_t place = 0; place < jobs.size(); ++place)
        if (const std::string why = whyUnavailable(spec, jobs[place].params, resources); !why.empty())
            throw UnavailableError(fmt::format("the {} back end cannot run {}: {}", spec.id,
                                               describeSetting(results, settings[place]), why));
    const std::string digest = m_hash.result().toHex().toStdString();
    const std::string hardware = hardwareOf(spec, resources);
    if (results.stepsDone == 0)
        results.date = QDateTime::currentDateTimeUtc().toString(Qt::ISODate).toStdString();
    else if (digest != results.digest || steps != results.steps)
        throw InputError(fmt::format("cannot resume: {}, or another file that the search reads, has changed "
                                     "since it began",
                                     results.job.input));
    else if (hardware != results.hardware || spec.id != results.backend)
        throw InputError(fmt::format("cannot resume: the search began on {} ({}), and this is {} ({})",
                                     results.backend, results.hardware, spec.id, hardware));
    results.digest = digest;
    results.hardware = hardware;
    results.backend = spec.id;
    results.steps = steps;
    auto backend = results.job.algorithm->tuning->createBatch(spec, resources);
    m_began = Clock::now();
    advance(0);
    return backend;
}

std::vector<std::vector<std::size_t>> Session::groupByInput() const {
    std::vector<std::size_t> places(jobs.size());
    std::iota(places.begin(), places.end(), 0);
    return groupBy(places, [&](std::size_t place) { return InputKey(jobs[place], HostMemory::Pageable); });
}

std::vector<Batch> Session::batchesOf(const std::vector<std::size_t>& places,
                                      const BatchBackend& backend) const {
    const auto commonPart = [&](std::size_t place) {
        throwIfStopped(stop);
        const Params common = backend.commonPart(jobs[place].params);
        std::string key; // Only what is swept can differ.
        for (const Axis& axis : results.search.axes)
            if (common.values().contains(axis.name))
                key += toText(common.at(axis.name)) + '\n';
        return key;
    };
    std::vector<Batch> batches;
    for (std::vector<std::size_t>& group : groupBy(places, commonPart)) {
        std::ranges::stable_sort(group, std::greater(),
                                 [&](std::size_t place) { return backend.effortOf(jobs[place].params); });
        const std::size_t first = batches.size();
        const std::size_t count = (group.size() - 1) / backend.largestBatch() + 1;
        batches.resize(first + count);
        for (std::size_t index = 0; index < group.size(); ++index) {
            Batch& batch = batches[first + index * count / group.size()];
            batch.places.push_back(group[index]);
            batch.params.push_back(jobs[group[index]].params);
        }
    }
    return batches;
}

void Session::note(const Message& message) {
    if (!message.empty())
        bench::addOnce(results.notes, m_observer.forWindow ? withLabels(message, results.job.algorithm.get())
                                                           : withFlags(message));
}

void Session::advance(double steps) {
    if (!m_observer.progressed)
        return;
    constexpr double enoughSeconds = 0.5;
    const std::scoped_lock lock(m_progressMutex);
    const double done = static_cast<double>(results.stepsDone) + steps;
    const auto all = static_cast<double>(results.steps);
    Progress progress = progressOf(results);
    progress.share = done / all;
    const double seconds = millisecondsBetween(m_began, Clock::now()) / 1000;
    if (const double gained = done - static_cast<double>(m_earlierSteps);
        gained > 0 && seconds > enoughSeconds)
        progress.secondsLeft = seconds * std::max(all - done, 0.0) / gained;
    m_observer.progressed(progress);
}

void Session::finishSteps(std::int64_t count) {
    constexpr double pauseMs = 250;
    results.stepsDone += count;
    results.seconds = m_earlierSeconds + millisecondsBetween(m_began, Clock::now()) / 1000;
    m_unseen = true;
    if (millisecondsBetween(m_published, Clock::now()) >= pauseMs)
        publish();
    advance(0);
}

void Session::publish() {
    if (std::exchange(m_unseen, false) && m_observer.grown)
        m_observer.grown(results);
    m_published = Clock::now();
}

} // namespace framerace::tune
