#include "engine/worker/server/runs.h"

#include "engine/media/video_loader.h"
#include "engine/support/deadline.h"
#include "engine/support/files.h"
#include "engine/worker/link/digest.h"

#include "engine/worker/server/store.h"

#include <atomic>

namespace framerace::worker {

namespace {

constexpr std::size_t mostInputs = 4;
constexpr std::size_t mostSeats = 12;

/// The picture as the algorithm's back ends get it.
Image framedPixels(const Frame& frame, const Job& job) {
    return makeInput(frame, job).pixels;
}

Image decodeCameraFrame(const CompressedFrame& frame) {
    expect(!frame.size.empty() && frame.size.area() <= maxPixels, "a picture's size is out of range");
    const auto decoder = videoModule().makeCameraDecoder({frame.format, frame.size});
    const Image picture =
        decoder ? decoder->decode(frame.bytes, [](Size size, int channels) { return Image(size, channels); })
                : Image();
    if (picture.empty())
        throw InputError("the camera's frame cannot be decoded");
    return picture;
}

/// Large rows stay on the server. Their labels and lines are enough for reports and for scoring.
Problem withheld(Problem problem) {
    for (Rows* rows : {&problem.training, &problem.queries})
        *rows = {.doubles = Matrix<double>(rows->count(), 0), .labels = rows->labels, .lines = rows->lines};
    problem.picture = {};
    problem.withheld = true;
    return problem;
}

} // namespace

Runs::Runs(Frames& frames)
    : m_frames(frames), m_pictures(roomForPictures()), m_inputs(mostInputs), m_seats(mostSeats) {}

Frame Runs::frameOf(const Json& file, const Job& job, const std::stop_token& stop) {
    return m_frames.at(unpack<std::string>(file, "path"), unpack<std::int64_t>(file, "index"), job.reading,
                       job.algorithm->input, stop);
}

std::optional<Image> Runs::decodeCompact(const Request& request, const Job& job) {
    const Json& body = request.body;
    const std::string path = body.contains("file") ? unpack<std::string>(body["file"], "path") : "";
    // A decoder may search for long through the part of a file that has not arrived.
    const Deadline deadline(request.stop, Store::isGrowing(path) ? std::optional(Deadline::Milliseconds(1500))
                                                                 : std::nullopt);
    try {
        const Frame frame = path.empty()
                                ? Frame{.content = decodeCameraFrame(unpack<CompressedFrame>(body, "camera"))}
                                : frameOf(body["file"], job, deadline.token());
        if (Image pixels = framedPixels(frame, job); digestOf(pixels) == unpack<std::string>(body, "digest"))
            return pixels;
    } catch (const Error&) {
        throwIfStopped(request.stop);
    }
    if (Store::isGrowing(path))
        m_frames.distrust(path);
    return std::nullopt;
}

std::optional<Image> Runs::pictureOf(const Request& request, const Job& job) {
    const Json& body = request.body;
    if (!body.contains("digest"))
        return framedPixels(frameOf(partOf(body, "file"), job, request.stop), job);
    const auto digest = unpack<std::string>(body, "digest");
    if (auto known = m_pictures.find(digest); known || body.contains("known"))
        return known;
    const auto pixels = body.contains("pixels") ? unpack<Image>(body, "pixels") : decodeCompact(request, job);
    return pixels ? std::optional(m_pictures.keep(digest, *pixels, weightOf(*pixels))) : std::nullopt;
}

std::optional<Input> Runs::inputOf(const Request& request, Job job, HostMemory memory) {
    const Json& body = request.body;
    const bool training = unpack<bool>(body, "training");
    std::string content = dumpJson(body.value("digest", body.value("table", Json())));
    if (!body.contains("digest") && body.contains("file"))
        content = dumpJson({body["file"], toJson(Job{.algorithm = job.algorithm,
                                                     .params = job.algorithm->defaults(),
                                                     .framing = job.framing,
                                                     .reading = job.reading})}) +
                  stampOfFile(unpack<std::string>(body["file"], "path"));
    const Job given = job;
    if (body.contains("region"))
        job.framing = {.region = unpack<Box>(body, "region")};
    const PreparedKey key{content, InputKey(job, memory), training};
    if (auto known = m_inputs.find(key))
        return known;

    Frame frame{.content = Generated(), .name = unpack<std::string>(body, "name")};
    if (body.contains("region")) {
        const auto pixels = pictureOf(request, given);
        if (!pixels)
            return std::nullopt;
        frame.content = *pixels;
    } else if (body.contains("table")) {
        const std::string bytes =
            readFile(unpack<std::string>(body, "table"), std::string::npos, request.stop);
        frame.content = DataFile{frame.name, std::make_shared<const std::string>(bytes)};
    } else if (body.contains("file")) {
        frame = frameOf(body["file"], job, request.stop);
    }
    const Input input =
        training ? makeTrainingInput(frame, job, request.stop) : makeInput(frame, job, memory, request.stop);
    return m_inputs.keep(key, input, input.data ? mostInputs / 2 : 1);
}

Json Runs::withRunner(const Request& request,
                      const std::function<Json(Runner&, const Job&, const Input&)>& work) {
    Job job = request.job();
    const auto input = inputOf(request, job, fastestMemoryFor(job));
    if (!input)
        return {};
    job.backend = chooseBackend(job, input->operand()).id;
    job.framing = {}; // The input has been framed.
    m_seats.forgetIf([&](const SeatKey& key) { return key.algorithm->id != job.algorithm->id; });
    const SeatKey key{job.algorithm, job.backend, job.resources};
    const auto known = m_seats.find(key);
    const auto seat = known ? *known : m_seats.keep(key, std::make_shared<Seat>());
    std::unique_lock lock(seat->mutex, std::try_to_lock);
    while (!lock && !lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
        throwIfStopped(request.stop);
    return work(seat->runner, job, *input);
}

Json Runs::run(const Request& request) {
    const auto began = Clock::now();
    return withRunner(request, [&](Runner& runner, const Job& job, const Input& input) {
        // A back end may keep the function, so it must not refer to this request.
        runner.progress = [tell = request.tell, last = std::make_shared<std::atomic<int>>()](double share) {
            if (const int percent = static_cast<int>(100 * share); last->exchange(percent) != percent)
                tell(share);
        };

        const Result result = runner.run(job, input, unpack<Timing>(request.body, "timing"), request.stop);
        Json answer{{"backend", result.backend},
                    {"times", pack(result.times)},
                    {"on_gpu", result.onGpu},
                    {"flaw", result.flaw},
                    {"busy_ms", millisecondsBetween(began, Clock::now())}};
        answer["output"] = pack(result.output);
        return answer;
    });
}

Json Runs::takeTurn(const Request& request) {
    constexpr int mostRuns = 100;
    const auto turn = unpack<Turn>(request.body, "turn");
    expect(turn.warmUps >= 0 && turn.warmUps <= mostRuns && turn.runs > 0 && turn.runs <= mostRuns,
           "a turn is too long");
    return withRunner(request, [&](Runner& runner, const Job& job, const Input& input) {
        runner.progress = {};
        const auto once = [&](Timing timing) { return runner.run(job, input, timing, request.stop).times; };
        return pack(typicalTimes(once, job.algorithm->backend(job.backend).kind, turn));
    });
}

Json Runs::describeProblem(const Request& request) {
    constexpr std::size_t mostBytesSent = 1 << 24;
    const Job job = request.job();
    expect(job.algorithm->input == InputKind::Table && !request.body.contains("region"),
           "a data set is missing");
    const Data data = inputOf(request, job, fastestMemoryFor(job)).value().data;
    const Problem& problem = data.problem();
    if (problem.training.bytes() + problem.queries.bytes() <= mostBytesSent)
        return pack(problem);
    Problem outline = withheld(problem);
    if (const Message advice = job.algorithm->advise ? job.algorithm->advise(data, job.params) : Message();
        !advice.empty())
        outline.notes.push_back(advice.after("hint: "));
    return pack(outline);
}

} // namespace framerace::worker
