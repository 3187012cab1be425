#include "engine/run/pipeline.h"

#include "engine/support/channel.h"

#include <atomic>
#include <future>
#include <span>
#include <thread>

namespace framerace {

namespace {

constexpr int framesPerGpu = 2;

/// A frame, or why there is none.
struct Arrival {
    Frame frame;
    std::exception_ptr error;
};

struct Outcome {
    std::optional<Result> result;
    std::string skipped;
};

} // namespace

/// The threads of one run(). A lane queues the future of its result in the same step in which it takes the
/// frame, so results come out in the order of the frames however the lanes overtake each other.
class Pipeline::Flow {
public:
    Flow(Source& source, std::span<Lane> lanes, bool skipBadFiles)
        : m_camera(source.info().kind == SourceKind::Camera),
          m_skipBadFiles(skipBadFiles),
          m_arrivals(m_camera ? 1 : 2),
          m_outcomes(lanes.size() + 1),
          m_lanesAtWork(lanes.size()) {
        m_threads.emplace_back([this, &source] { read(source); });
        for (Lane& lane : lanes)
            m_threads.emplace_back([this, &lane] { work(lane); });
    }
    ~Flow() { cancel(); }
    Flow(const Flow&) = delete;
    Flow& operator=(const Flow&) = delete;

    void cancel() { m_stop.request_stop(); }

    std::optional<Outcome> next() {
        auto pending = m_outcomes.pop(m_stop.get_token());
        return pending ? std::optional(pending->get()) : std::nullopt;
    }

private:
    void read(Source& source) {
        const std::stop_token stop = m_stop.get_token();
        for (bool more = true; more && !stop.stop_requested();) {
            Arrival arrival;
            try {
                auto frame = source.read(stop);
                if (!frame)
                    break;
                arrival.frame = std::move(*frame);
            } catch (...) {
                arrival.error = std::current_exception();
                more = m_skipBadFiles;
            }
            if (m_camera && !arrival.error)
                m_arrivals.replace(std::move(arrival));
            else
                m_arrivals.push(std::move(arrival), stop);
        }
        m_arrivals.close();
    }

    void work(Lane& lane) {
        const std::stop_token stop = m_stop.get_token();
        while (true) {
            std::promise<Outcome> promise;
            std::unique_lock turn(m_turn);
            const auto arrival = m_arrivals.pop(stop);
            if (!arrival || !m_outcomes.push(promise.get_future(), stop))
                break;
            turn.unlock();
            try {
                promise.set_value(process(lane, *arrival));
            } catch (...) {
                promise.set_exception(std::current_exception());
            }
        }
        if (--m_lanesAtWork == 0)
            m_outcomes.close();
    }

    Outcome process(Lane& lane, const Arrival& arrival) const {
        Input input;
        try {
            if (arrival.error)
                std::rethrow_exception(arrival.error);
            input = makeStreamInput(arrival.frame, lane.job);
        } catch (const InputError& error) {
            if (!m_skipBadFiles)
                throw;
            return {.skipped = error.what()};
        }
        return {.result = lane.runner.run(lane.job, input, Timing::EndToEnd, m_stop.get_token())};
    }

    bool m_camera;
    bool m_skipBadFiles;
    std::stop_source m_stop;
    std::mutex m_turn;
    Channel<Arrival> m_arrivals;
    Channel<std::future<Outcome>> m_outcomes;
    std::atomic<std::size_t> m_lanesAtWork;
    std::vector<std::jthread> m_threads; // Last, so that they are joined first.
};

Pipeline::Pipeline(Job job) : m_job(std::move(job)), m_onGpu(chooseBackend(m_job).kind == BackendKind::Gpu) {
    if (!m_onGpu) {
        m_lanes.push_back({m_job});
        return;
    }
    for (int round = 0; round < framesPerGpu; ++round) {
        for (const int gpu : m_job.resources.gpus) {
            m_lanes.push_back({m_job});
            m_lanes.back().job.resources.gpus = {gpu};
        }
    }
}

void Pipeline::run(Source& source, const Handlers& handlers, std::stop_token stop) {
    const SourceKind kind = source.info().kind;
    if (kind == SourceKind::Still) {
        if (const auto frame = source.read(stop))
            handlers.result(
                m_stills.run(m_job, makeInput(*frame, m_job, hostMemory(), stop), Timing::EndToEnd, stop));
        return;
    }
    Flow flow(source, m_lanes, kind == SourceKind::Folder && handlers.skipped);
    const std::stop_callback onStop(stop, [&] { flow.cancel(); });
    while (const auto outcome = flow.next()) {
        if (outcome->result)
            handlers.result(*outcome->result);
        else
            handlers.skipped(outcome->skipped);
    }
    throwIfStopped(stop);
}

} // namespace framerace
