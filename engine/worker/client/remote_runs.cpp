// The members of Worker that run a job on one input. server/runs.cpp is their other side.

#include "engine/media/image_file.h"
#include "engine/worker/client/errand.h"
#include "engine/worker/link/digest.h"

#include <fmt/format.h>

#include <filesystem>

namespace framerace::worker {

namespace {

/// One request about an input. A picture is named by its digest, and goes along in the smallest form that
/// gives the worker exactly those pixels.
class InputErrand {
public:
    InputErrand(Worker& worker, const Job& job, const Input& input, std::stop_token stop)
        : errand(worker, std::move(stop)), m_session(errand.session()), m_job(job), m_input(input) {}

    Json call(const std::string& kind, Json body, const std::function<void(const Json&)>& hear = {}) {
        body.update(errand.packJob(errand.placeParams(m_job)));
        body["name"] = m_input.frame.name;
        body["training"] = m_input.trainingOnly;
        if (m_input.pixels.empty()) {
            addDataSet(body);
            return errand.call(kind, std::move(body), hear);
        }
        body["region"] = pack(m_input.region);
        if (m_input.frame.withheld) {
            body["file"] = frameIn(errand.placeFile(m_input.frame.name));
            return errand.call(kind, std::move(body), hear);
        }
        return callWithPicture(kind, std::move(body), hear);
    }

    Errand errand;

private:
    void addDataSet(Json& body) {
        if (m_input.frame.withheld)
            body["file"] = frameIn(errand.placeFile(m_input.frame.name));
        else if (const auto* file = std::get_if<DataFile>(&m_input.frame.content))
            body["table"] = errand.placeBytes(file->name, file->bytes);
    }

    Json callWithPicture(const std::string& kind, Json body, const std::function<void(const Json&)>& hear) {
        // Where only the gray values count, they are a third of the bytes.
        const Image pixels = worksOnGray(m_job) ? grayOf(m_input.pixels.onHost()) : m_input.pixels.onHost();
        const std::string digest = digestOf(pixels);
        body["digest"] = digest;
        const auto attempt = [&](const char* form, Json content) {
            Json whole = body;
            whole[form] = std::move(content);
            return errand.call(kind, std::move(whole), hear);
        };
        if (wasSent(digest))
            if (Json answer = attempt("known", true); !answer.is_null())
                return answer;
        if (auto [form, content] = compactForm(pixels); form != nullptr) {
            const std::string path = content.contains("path") ? content["path"] : "";
            if (Json answer = attempt(form, std::move(content)); !answer.is_null())
                return answer;
            const std::scoped_lock lock(m_session.mutex);
            if (path.empty() || !m_session.uploads.withdraw(path))
                m_session.undecodable.insert(m_input.frame.name);
        }
        return attempt("pixels", pack(pixels));
    }

    /// Also notes that it is being sent now.
    bool wasSent(const std::string& digest) {
        constexpr std::size_t remembered = 64;
        const std::scoped_lock lock(m_session.mutex);
        std::deque<std::string>& sent = m_session.pictures;
        const bool known = std::erase(sent, digest) > 0;
        sent.push_front(digest);
        sent.resize(std::min(sent.size(), remembered));
        return known;
    }

    Json frameIn(const std::string& path) const {
        const Frame& frame = m_input.frame;
        return {{"path", path}, {"index", isImageName(frame.name) ? frame.page.value_or(0) : frame.index}};
    }

    /// The key and the value, or null if the frame has no smaller form than its pixels.
    std::pair<const char*, Json> compactForm(const Image& pixels) {
        const Frame& frame = m_input.frame;
        if (const std::scoped_lock lock(m_session.mutex);
            m_session.sharesFiles || m_session.undecodable.contains(frame.name))
            return {};
        if (frame.compressed)
            return {"camera", pack(*frame.compressed)};
        if (isRemoteName(frame.name) || isSampleName(frame.name))
            return {"file", frameIn(errand.placeFile(frame.name))};
        if (stampOfFile(frame.name).empty())
            return {};
        if (isImageName(frame.name) && !frame.page) {
            if (std::filesystem::file_size(frame.name) > pixels.bytes() / 2)
                return {};
            return {"file", frameIn(errand.placeFile(frame.name))};
        }
        if (const auto path =
                m_session.uploads.offer({std::filesystem::path(frame.name).filename(), frame.name}))
            return {"file", frameIn(*path)};
        return {};
    }

    Session& m_session;
    const Job& m_job;
    const Input& m_input;
};

/// One contender's crash ends the calls of the others too, which a fresh worker then repeats.
auto despiteOthersCrashes(const Job& job, const auto& attempt) {
    constexpr int mostAttempts = 3;
    for (int attempts = 1;; ++attempts) {
        try {
            return attempt();
        } catch (const CodeCrashed& crash) {
            if (crash.backend() == job.backend || (job.backend == "auto" && !crash.backend().empty()) ||
                attempts == mostAttempts)
                throw;
        }
    }
}

} // namespace

Result Worker::run(const Job& job, Input input, Timing timing, const Control& control) {
    return despiteOthersCrashes(job, [&] { return runOnce(job, input, timing, control); });
}

Result Worker::runOnce(const Job& job, Input input, Timing timing, const Control& control) {
    chooseBackend(job); // It throws before anything is sent.
    const auto started = Clock::now();
    InputErrand request(*this, job, input, control.stop);
    const Json answer = request.call("run", {{"timing", pack(timing)}}, [&](const Json& event) {
        if (const auto share = unpack<double>(event); control.progress && share >= 0 && share <= 1)
            control.progress(share);
    });
    Result result{.backend = unpack<std::string>(answer, "backend"),
                  .times = unpack<PhaseTimes>(answer, "times"),
                  .output = unpack<Output>(answer, "output"),
                  .started = started,
                  .onGpu = unpack<bool>(answer, "on_gpu"),
                  .host = name(),
                  .link = request.errand.cost(),
                  .flaw = unpack<std::string>(answer, "flaw")};
    expect(job.algorithm->findBackend(result.backend) != nullptr, "a back end is unknown");
    requireAnswerTo(input, *job.algorithm, result.output);
    if (auto* found = std::get_if<Detections>(&result.output))
        for (std::string& label : found->labels)
            label = request.errand.inOurWords(label);
    result.link.milliseconds = std::max(0.0, result.link.milliseconds - unpack<double>(answer, "busy_ms"));
    result.input = std::move(input);
    return result;
}

PhaseTimes Worker::typicalTimes(const Job& job, const Input& input, Turn turn, std::stop_token stop) {
    return despiteOthersCrashes(job, [&] {
        return unpack<PhaseTimes>(InputErrand(*this, job, input, stop).call("turn", {{"turn", pack(turn)}}));
    });
}

Data Worker::loadData(const Job& job, const Input& input, std::stop_token stop) {
    InputErrand request(*this, job, input, std::move(stop));
    auto problem = unpack<Problem>(request.call("problem", Json::object()));
    for (Message& note : problem.notes)
        note = request.errand.inOurWords(note);
    return problem;
}

} // namespace framerace::worker
