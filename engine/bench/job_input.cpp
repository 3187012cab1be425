#include "engine/bench/job_input.h"

#include "engine/run/lanes.h"
#include "engine/run/open_input.h"
#include "engine/run/selection.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

constexpr std::int64_t cameraFrames = 30;

class Replay final : public Source {
public:
    Replay(std::vector<Frame> frames, std::int64_t count) : m_frames(std::move(frames)), m_count(count) {}

    SourceInfo info() const override { return {.kind = SourceKind::Video, .frames = m_count}; }

    std::optional<Frame> read(std::stop_token /*stop*/) override {
        if (m_next >= m_count)
            return std::nullopt;
        Frame frame = m_frames[m_next % m_frames.size()];
        frame.index = m_next++;
        return frame;
    }

    void seek(std::int64_t index, std::stop_token /*stop*/) override { m_next = index; }

private:
    std::vector<Frame> m_frames;
    std::int64_t m_count;
    std::int64_t m_next = 0;
};

/// The passes report the bad files of a folder.
std::optional<Frame> nextGoodFrame(Source& source, const std::stop_token& stop) {
    while (true) {
        try {
            throwIfStopped(stop);
            return source.read(stop);
        } catch (const InputError&) {
            if (source.info().kind != SourceKind::Folder)
                throw;
        }
    }
}

Frame requireFrame(std::optional<Frame> frame, const Source& source) {
    if (!frame)
        throw InputError(source.info().name + ": there is no frame in it that can be read");
    return std::move(*frame);
}

/// The middle frame of each of a few equal parts. A sweep that is resumed keeps its frames.
std::vector<std::int64_t> framesToTime(const Results& results) {
    constexpr std::int64_t mostFrames = 5;
    if (!results.points.empty())
        return results.timedFrames.empty() ? std::vector<std::int64_t>{0} : results.timedFrames;
    if (results.plan.frame)
        return {*results.plan.frame};
    std::vector<std::int64_t> frames(std::clamp<std::int64_t>(results.inputFrames, 1, mostFrames));
    for (std::int64_t part = 0; part < std::ssize(frames); ++part)
        frames[part] = (2 * part + 1) * results.inputFrames / (2 * std::ssize(frames));
    return frames;
}

bool holdsRegion(const Frame& frame, const Framing& framing) {
    const Size size = framing.sizeFor(frame.picture().size());
    return !framing.region || (framing.region->x < size.width && framing.region->y < size.height);
}

/// Passes over what cannot be timed, such as a bad file of a folder. Results::timedFrames tells what is left.
std::vector<Frame> readSpread(Source& source, Results& results, const std::stop_token& stop) {
    const std::optional<int> chosen = results.plan.frame;
    const auto missing = [&] {
        return InputError(
            fmt::format("{} has no frame {}; frames are counted from 0", source.info().name, *chosen));
    };
    if (chosen && results.inputFrames > 0 && *chosen >= results.inputFrames)
        throw missing();
    std::vector<Frame> frames;
    std::size_t room = memoryForStage() / 2;
    for (const std::int64_t index : framesToTime(results)) {
        if (index > 0)
            source.seek(index, stop);
        const std::optional<Frame> frame = chosen ? source.read(stop) : nextGoodFrame(source, stop);
        if (chosen && (!frame || frame->index < *chosen))
            throw missing();
        if (!frame || (!chosen && !holdsRegion(*frame, results.job.framing)))
            continue;
        if (frames.empty() || (frame->index != frames.back().index && frame->picture().bytes() <= room)) {
            room -= std::min(room, frame->picture().bytes());
            frames.push_back(*frame);
        }
    }
    if (frames.empty()) {
        source.seek(0, stop);
        frames.push_back(requireFrame(nextGoodFrame(source, stop), source));
    }
    results.timedFrames.resize(frames.size());
    std::ranges::transform(frames, results.timedFrames.begin(), &Frame::index);
    return frames;
}

} // namespace

std::unique_ptr<Source> replay(std::vector<Frame> frames, std::int64_t count) {
    return std::make_unique<Replay>(std::move(frames), count);
}

std::vector<Frame> probeInput(Results& results, const std::stop_token& stop) {
    const Job& job = results.job;
    const bool whole = results.plan.wholeJob;
    SourceOptions options{.reading = job.reading, .stop = stop, .host = job.host};
    if (whole) // What the GPU's decoder takes to start is measured later.
        options.reading.decoder = Decoder::Cpu;
    else if (job.reading.decoder == Decoder::Gpu)
        options.gpus = job.resources.gpus;
    const auto source = openInput(job.input, options, job.algorithm->input);
    const SourceInfo info = source->info();
    results.camera = info.kind == SourceKind::Camera;
    results.frameRate = results.camera || info.kind == SourceKind::Video ? info.fps : 0;
    if (!whole && !results.camera && (info.kind != SourceKind::Still || results.plan.frame > 0)) {
        results.inputFrames = info.kind == SourceKind::Still ? 1 : info.frames;
        return readSpread(*source, results, stop);
    }
    std::vector<Frame> frames;
    while (std::ssize(frames) < (whole && results.camera ? cameraFrames : 1))
        frames.push_back(requireFrame(whole ? nextGoodFrame(*source, stop) : source->read(stop), *source));
    return frames;
}

std::unique_ptr<Source> openForPass(const Job& job, const std::vector<Frame>& recording, std::int64_t most) {
    if (!recording.empty())
        return replay(recording, std::min(most, cameraFrames));
    return std::make_unique<Selection>(std::vector{job.input}, job,
                                       Needs{.pictures = false, .frames = {.most = most}});
}

Decoding measureDecoding(const std::function<std::unique_ptr<Source>()>& open, double capMs,
                         const std::stop_token& stop) {
    constexpr std::int64_t mostSamples = 6;
    auto start = Clock::now();
    auto source = open();
    requireFrame(nextGoodFrame(*source, stop), *source);
    const double coldMs = millisecondsBetween(start, Clock::now());
    source.reset();

    Decoding decoding;
    DecodeTimes work;
    std::int64_t frames = 0;
    double spentMs = 0;
    std::size_t room = memoryForStage() / 2;
    start = Clock::now();
    source = open();
    const std::int64_t step = std::max<std::int64_t>(1, source->info().frames / mostSamples);
    for (std::optional frame = requireFrame(nextGoodFrame(*source, stop), *source); frame;
         frame = spentMs < capMs ? nextGoodFrame(*source, stop) : std::nullopt) {
        spentMs = millisecondsBetween(start, Clock::now());
        work.read += frame->times.read;
        work.decode += frame->times.decode;
        if (frames == 0)
            decoding.startUpMs = std::max(0.0, coldMs - spentMs);
        const std::size_t bytes = frame->picture().bytes();
        if (frames == 0 || (frames % step == 0 && frames / step < mostSamples && bytes <= room)) {
            room -= std::min(room, bytes);
            decoding.samples.push_back(*frame);
        }
        ++frames;
    }
    const double frameMs = spentMs / static_cast<double>(frames);
    decoding.readMs = work.read > 0 ? frameMs * work.read / (work.read + work.decode) : 0;
    decoding.decodeMs = frameMs - decoding.readMs;
    decoding.onGpu = source->info().decodesOnGpu;
    return decoding;
}

} // namespace framerace::bench
