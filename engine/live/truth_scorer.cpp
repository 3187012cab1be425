#include "engine/live/truth_scorer.h"

#include "engine/media/memory_budget.h"
#include "engine/media/picture_source.h"
#include "engine/run/open_input.h"
#include "engine/run/picture_names.h"
#include "engine/run/report.h"
#include "engine/run/steady.h"
#include "engine/support/files.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

namespace framerace {

namespace {

constexpr std::size_t mostKeptBytes = std::size_t{1} << 30;

Box roundedBox(const Area& area) {
    const auto whole = [](double value) { return static_cast<int>(std::lround(value)); };
    return {whole(area.x), whole(area.y), whole(area.width), whole(area.height)};
}

/// The first of many messages of one kind, and how many follow.
void addNote(std::vector<std::string>& notes, const std::vector<std::string>& alike) {
    if (!alike.empty())
        notes.push_back(alike.front() +
                        (alike.size() > 1 ? fmt::format(" (and {} more)", alike.size() - 1) : ""));
}

} // namespace

const TruthEntry* InputTruth::entryOf(std::int64_t frame) const {
    return frame >= 0 && frame < std::ssize(entries) ? entries[frame].get() : nullptr;
}

std::vector<TrueBox> InputTruth::boxesOf(std::int64_t frame, Size decoded, const Framing& framing) const {
    const TruthEntry* entry = entryOf(frame);
    std::vector<TrueBox> boxes = entry != nullptr ? entry->boxesOn(decoded) : std::vector<TrueBox>();
    std::erase_if(boxes, [&](const TrueBox& box) { return !countsFor(box, label); });
    return framedBoxes(std::move(boxes), decoded, framing);
}

std::vector<PictureName> listFrames(const std::string& input, const Reading& reading,
                                    const std::stop_token& stop) {
    std::vector<FolderFile> files;
    if (std::error_code absent; std::filesystem::is_directory(input, absent)) {
        files = listFolder(input, reading);
    } else {
        const SourceInfo info = openInput(input, {.reading = reading, .stop = stop})->info();
        constexpr std::int64_t mostFrames = 1 << 20;
        if (info.kind != SourceKind::Still && (info.frames == 0 || info.frames > mostFrames))
            throw InputError(fmt::format("{}: true boxes need an input of known length, with up to {} frames",
                                         info.name, mostFrames));
        files = {{input, 0, std::max(static_cast<int>(info.frames), 1)}};
    }
    return pictureNamesOf(files);
}

void TruthScorer::forget() {
    m_pictures.reset();
    m_source.reset();
    m_known.clear();
    m_job = {};
    m_runner = {};
}

void TruthScorer::turnTo(const InputTruth& truth) {
    if (m_pictures == truth.pictures)
        return;
    forget();
    m_pictures = truth.pictures;
    m_input = truth.input;
    m_reading = truth.reading;
}

void TruthScorer::adopt(const Job& job) {
    if (job == m_job)
        return;
    if (std::exchange(m_reading, job.reading) != job.reading)
        m_source.reset();
    const bool sameInputs = m_job.algorithm && job.reading == m_job.reading &&
                            InputKey(job, HostMemory::Pageable) == InputKey(m_job, HostMemory::Pageable);
    for (auto& [frame, known] : m_known) {
        known.found.reset();
        if (!sameInputs)
            known.input.reset();
    }
    if (!sameInputs)
        m_bytesLeft = std::min(memoryForStage(), mostKeptBytes);
    m_job = job;
}

Frame TruthScorer::read(std::int64_t frame, const std::stop_token& stop) {
    if (!m_source) {
        m_source = openInput(m_input, {.reading = m_reading});
        m_nextFrame = 0;
    }
    if (std::exchange(m_nextFrame, -1) != frame)
        m_source->seek(frame, stop);
    std::optional<Frame> read = m_source->read(stop);
    const std::string& path = m_pictures->at(frame).path;
    const bool inFolder = path != m_input;
    if (!read || read->index != frame || (inFolder && read->name != path))
        throw InputError(path + (inFolder ? ": its folder has changed since the true boxes were loaded"
                                          : fmt::format(": frame {} cannot be read", frame)));
    m_nextFrame = frame + 1;
    m_known[frame].decoded = read->picture().size();
    return std::move(*read);
}

Input TruthScorer::inputOf(std::int64_t frame, const std::stop_token& stop) {
    std::optional<Input>& kept = m_known[frame].input;
    if (kept)
        return *kept;
    Input input = makeInput(read(frame, stop), m_job, HostMemory::Pageable, stop);
    input.frame.content = input.pixels; // Nobody looks at the colours.
    if (input.pixels.bytes() <= m_bytesLeft) {
        m_bytesLeft -= input.pixels.bytes();
        kept = input;
    }
    return input;
}

InputScore TruthScorer::score(const Job& job, const InputTruth& truth, const std::stop_token& stop) {
    m_done = 0;
    check(job);
    turnTo(truth);
    adopt(job);
    InputScore total;
    std::vector<PictureScore> scores;
    std::vector<std::string> unread;
    std::vector<std::string> misfits;
    for (std::int64_t frame = 0; frame < std::ssize(truth.entries); ++frame) {
        const TruthEntry* entry = truth.entryOf(frame);
        if (entry == nullptr)
            continue;
        throwIfStopped(stop);
        ++m_done;
        Known& known = m_known[frame];
        if (!known.found) {
            Input input;
            try {
                input = inputOf(frame, stop);
            } catch (const InputError& error) {
                unread.push_back(std::string("Not scored: ") + error.what());
                continue;
            }
            Result result = m_runner.run(job, std::move(input), Timing::EndToEnd, stop);
            Steadier({.merge = job.steadying.merge}).apply(result);
            const auto* found = std::get_if<Detections>(&result.output);
            if (found == nullptr)
                throw InputError(job.algorithm->title + " finds no boxes");
            known.found = inFrame(*found, result.input.region).items;
        }
        if (std::string misfit = entry->misfit(known.decoded); !misfit.empty())
            misfits.push_back(std::move(misfit));
        const std::vector<TrueBox> boxes = truth.boxesOf(frame, known.decoded, job.framing);
        const std::vector<Detection>& found = *known.found;
        const PictureScore& score = scores.emplace_back(scorePicture(found, boxes, truth.overlap));
        for (std::size_t index = 0; index < boxes.size(); ++index)
            if (score.trueBoxes[index] == BoxOutcome::Miss)
                total.mistakes.push_back({frame, roundedBox(boxes[index].area), BoxOutcome::Miss});
        for (std::size_t index = 0; index < found.size(); ++index)
            if (score.detections[index].outcome == BoxOutcome::FalseAlarm)
                total.mistakes.push_back({frame, found[index].box, BoxOutcome::FalseAlarm});
    }
    std::ranges::sort(total.mistakes);
    total.tally = totalOf(scores);
    total.averagePrecision = averagePrecision(scores);
    total.pictures = std::ssize(scores);
    addNote(total.notes, unread);
    addNote(total.notes, misfits);
    return total;
}

std::vector<TruthEntry> TruthScorer::entriesToSave(const InputTruth& truth, const std::string& path,
                                                   const std::stop_token& stop) {
    namespace fs = std::filesystem;
    turnTo(truth);
    // COCO's tools join a name to the folder of the pictures, and the others to that of the file.
    const bool coco = extensionOf(path) == "json";
    std::vector<TruthEntry> entries;
    for (std::int64_t frame = 0; frame < std::ssize(truth.entries); ++frame) {
        if (!truth.entries[frame])
            continue;
        const PictureName& name = truth.pictures->at(frame);
        TruthEntry& entry = entries.emplace_back(*truth.entries[frame]);
        const fs::path base = !coco                      ? fs::absolute(path).parent_path()
                              : name.path == truth.input ? fs::path(truth.input).parent_path()
                                                         : fs::path(truth.input);
        const fs::path relative = fs::path(name.path).lexically_relative(base);
        entry.picture =
            relative.empty() || relative.string().starts_with("../../../") ? name.path : relative.string();
        entry.frame = name.frame;
        try {
            if (m_known[frame].decoded.empty())
                read(frame, stop);
        } catch (const InputError&) {
            continue; // The entry of a picture that cannot be read stays as it came.
        }
        entry.boxes = entry.boxesOn(m_known[frame].decoded);
        entry.size = m_known[frame].decoded;
        entry.relative = false;
    }
    return entries;
}

} // namespace framerace
