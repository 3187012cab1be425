#include "engine/run/pipeline.h"

#include "engine/support/channel.h"

#include <atomic>
#include <future>
#include <thread>

namespace framerace {

namespace {

/// A frame, or why there is none.
struct Arrival {
    Frame frame;
    std::exception_ptr error;
};

/// What became of one frame.
struct Outcome {
    std::size_t bytes = 0; ///< What it was reckoned to hold.
    Preparation prepare;
    std::optional<Result> result;
    Delivery deliver;
    std::string problem; ///< Why there is no result.
    bool badFile = false;
};

Job withBackendChosen(Job job) {
    if (job.backend == "auto")
        job.backend = chooseBackend(job).id;
    return job;
}

} // namespace

/// The threads of one run(). A worker queues the future of its outcome in the same turn in which it takes the
/// frame and a lane, so results come out in the order of the frames however the workers overtake each other.
class Pipeline::Flow {
public:
    Flow(Pipeline& pipeline, Source& source, const Handlers& handlers)
        : m_pipeline(pipeline),
          m_handlers(handlers),
          m_camera(source.info().kind == SourceKind::Camera),
          m_skipBadFiles(source.info().kind == SourceKind::Folder && handlers.skipped),
          m_workers(pipeline.m_lanes.count(m_camera) +
                    (handlers.plan && !m_camera ? threadsOf(pipeline.m_job) : 0)),
          m_arrivals(m_camera ? 1 : 2),
          m_outcomes(m_workers + 1),
          m_workersLeft(m_workers) {
        m_threads.emplace_back([this, &source] { read(source); });
    }
    ~Flow() { cancel(); }
    Flow(const Flow&) = delete;
    Flow& operator=(const Flow&) = delete;

    void cancel() { m_stop.request_stop(); }

    void deliverAll() {
        for (int worker = 0; worker < m_workers; ++worker)
            m_threads.emplace_back([this] { work(); });
        while (auto pending = m_outcomes.pop(m_stop.get_token())) {
            const std::unique_ptr<Outcome> outcome = pending->get();
            if (!deliver(*outcome))
                return;
            const std::scoped_lock lock(m_roomMutex);
            m_bytesUnderWay -= outcome->bytes;
            m_roomMade.notify_all();
        }
    }

private:
    bool deliver(Outcome& outcome) const {
        if (outcome.badFile) {
            m_handlers.skipped(outcome.problem);
            return true;
        }
        if (!outcome.result)
            return m_handlers.failed(outcome.problem);
        if (outcome.prepare)
            outcome.deliver = outcome.prepare(*outcome.result);
        if (outcome.deliver)
            outcome.deliver();
        if (m_handlers.result)
            m_handlers.result(*outcome.result);
        return true;
    }

    void read(Source& source) {
        const std::stop_token stop = m_stop.get_token();
        for (bool more = true; more && !stop.stop_requested();) {
            Arrival arrival;
            const auto asked = Clock::now();
            try {
                auto frame = source.read(stop);
                if (!frame)
                    break;
                arrival.frame = std::move(*frame);
            } catch (...) {
                arrival.error = std::current_exception();
                more = m_skipBadFiles;
            }
            m_pipeline.m_starvedMs += millisecondsBetween(asked, Clock::now());
            if (m_camera && !arrival.error)
                m_arrivals.replace(std::move(arrival));
            else
                m_arrivals.push(std::move(arrival), stop);
        }
        m_arrivals.close();
    }

    /// Waits until the frame fits beside those under way. One alone always does.
    std::size_t reserveRoom(const Frame& frame) {
        constexpr std::size_t bytesPerPixel = 12; // The frame, its result, the annotated copy and its file.
        const std::size_t bytes = bytesPerPixel * pixelsOf(frame, m_pipeline.m_job);
        std::unique_lock lock(m_roomMutex);
        m_roomMade.wait(lock, m_stop.get_token(),
                        [&] { return m_bytesUnderWay == 0 || m_bytesUnderWay + bytes <= m_room; });
        m_bytesUnderWay += bytes;
        return bytes;
    }

    void work() {
        const std::stop_token stop = m_stop.get_token();
        while (true) {
            std::promise<std::unique_ptr<Outcome>> promise;
            std::unique_lock turn(m_turn);
            const auto arrival = m_arrivals.pop(stop);
            if (!arrival || !m_outcomes.push(promise.get_future(), stop))
                break;
            try {
                promise.set_value(process(*arrival, turn));
            } catch (...) {
                m_outcomes.close(); // The run ends at this frame, so no later one is begun.
                promise.set_exception(std::current_exception());
            }
        }
        if (--m_workersLeft == 0)
            m_outcomes.close();
    }

    std::unique_ptr<Outcome> process(const Arrival& arrival, std::unique_lock<std::mutex>& turn) {
        auto outcome = std::make_unique<Outcome>();
        outcome->bytes = reserveRoom(arrival.frame);
        if (m_handlers.plan && !arrival.error)
            outcome->prepare = m_handlers.plan(arrival.frame);
        compute(*outcome, arrival, turn);
        // A camera has no workers to spare, so its results are prepared as they are delivered.
        if (outcome->result && outcome->prepare && !m_camera)
            outcome->deliver = std::exchange(outcome->prepare, {})(*outcome->result);
        return outcome;
    }

    void compute(Outcome& outcome, const Arrival& arrival, std::unique_lock<std::mutex>& turn) {
        const std::stop_token stop = m_stop.get_token();
        Lanes& lanes = m_pipeline.m_lanes;
        const auto giveBack = [&](Lane* lane) { lanes.giveBack(lane); };
        const std::unique_ptr<Lane, decltype(giveBack)> lane(lanes.take(arrival.frame, m_camera, stop),
                                                             giveBack);
        turn.unlock();
        throwIfStopped(stop);
        bool framed = false;
        try {
            if (arrival.error)
                std::rethrow_exception(arrival.error);
            Input input = makeStreamInput(arrival.frame, lane->job);
            framed = true;
            outcome.result = lane->runner.run(lane->job, std::move(input), m_pipeline.m_timing, stop);
        } catch (const InputError& error) {
            outcome.badFile = m_skipBadFiles && !framed;
            if (!outcome.badFile && !m_handlers.failed)
                throw;
            outcome.problem = error.what();
        }
    }

    Pipeline& m_pipeline;
    const Handlers& m_handlers;
    bool m_camera;
    bool m_skipBadFiles;
    int m_workers;
    std::stop_source m_stop;
    std::mutex m_turn;
    Channel<Arrival> m_arrivals;
    Channel<std::future<std::unique_ptr<Outcome>>> m_outcomes;
    std::atomic<int> m_workersLeft;

    std::size_t m_room = memoryForStage();
    std::size_t m_bytesUnderWay = 0;
    std::mutex m_roomMutex;
    std::condition_variable_any m_roomMade;

    std::vector<std::jthread> m_threads; // Last, so that they are joined first.
};

Pipeline::Pipeline(Job job, Timing timing)
    : m_job(withBackendChosen(std::move(job))), m_timing(timing), m_lanes(m_job) {}

void Pipeline::run(Source& source, const Handlers& handlers, std::stop_token stop) {
    m_starvedMs = 0;
    Flow flow(*this, source, handlers);
    const std::stop_callback onStop(stop, [&] { flow.cancel(); });
    chooseBackend(m_job); // The source decodes while the driver loads.
    flow.deliverAll();
    throwIfStopped(stop);
}

} // namespace framerace
