#pragma once

#include "engine/worker/server/frames.h"

namespace framerace::worker {

/// Runs jobs on single inputs. It keeps the latest inputs and back ends, so that a change of parameters needs
/// nothing else. Its members answer the requests of client/remote_runs.cpp.
class Runs {
public:
    explicit Runs(Frames& frames);

    /// These two give null if the picture is not known, or its compact form gives other pixels here.
    Json run(const Request& request);
    Json takeTurn(const Request& request);
    Json describeProblem(const Request& request);

private:
    /// A back end computes one frame at a time, so that frames do not disturb each other's times.
    struct Seat {
        std::timed_mutex mutex;
        Runner runner;
    };
    struct SeatKey {
        AlgorithmPtr algorithm;
        std::string backend;
        Resources resources;

        bool operator==(const SeatKey&) const = default;
    };
    struct PreparedKey {
        std::string content;
        InputKey input;
        bool trainingOnly = false;

        bool operator==(const PreparedKey&) const = default;
    };

    std::optional<Input> inputOf(const Request& request, Job job, HostMemory memory);
    std::optional<Image> pictureOf(const Request& request, const Job& job);
    std::optional<Image> decodeCompact(const Request& request, const Job& job);
    Frame frameOf(const Json& file, const Job& job, const std::stop_token& stop);
    Json withRunner(const Request& request,
                    const std::function<Json(Runner&, const Job&, const Input&)>& work);

    Frames& m_frames;
    Recent<std::string, Image> m_pictures; ///< By their digests.
    Recent<PreparedKey, Input> m_inputs;
    Recent<SeatKey, std::shared_ptr<Seat>> m_seats;
};

} // namespace framerace::worker
