// A detector's search holds one picture at a time, and runs every setting on it.

#include "engine/media/picture_source.h"
#include "engine/run/open_input.h"
#include "engine/run/picture_names.h"
#include "engine/run/report.h"
#include "engine/run/runner.h"
#include "engine/tune/folds.h"
#include "engine/tune/session.h"

#include <fmt/format.h>

#include <filesystem>

namespace framerace::tune {

namespace {

struct LabelledPicture {
    std::int64_t frame = 0; ///< In the source.
    TruthEntry truth;
    bool heldOut = false;
};

class DetectorSearch {
public:
    explicit DetectorSearch(Session& session) : m_session(session), m_results(session.results) {}

    void run() {
        const BackendSpec& spec = chooseBackend(m_session.jobs.front());
        m_onGpu = hasPhases(spec.kind);
        open();
        holdOut();
        m_backend = m_session.begin(spec, std::ssize(m_pictures));
        for (const std::vector<std::size_t>& group : m_session.groupByInput())
            m_groups.push_back(m_session.batchesOf(group, *m_backend));

        if (!m_results.complete() && m_results.stepsDone > 0) {
            m_nextFrame = m_pictures[m_results.stepsDone].frame;
            m_source->seek(m_nextFrame, m_session.stop);
        }
        while (!m_results.complete()) {
            score(m_pictures[m_results.stepsDone]);
            m_session.finishSteps(1);
        }
        if (m_results.items == 0)
            throw InputError(fmt::format("no picture could be scored: {}", m_results.failures.at(0)));
    }

private:
    SourceOptions sourceOptions() const {
        const Job& job = m_results.job;
        // Decoding beside a CPU back end would distort its times.
        return {.reading = job.reading,
                .readAhead = m_onGpu,
                .threads = job.resources.threads,
                .grayIsEnough = std::ranges::all_of(m_session.jobs, worksOnGray),
                .gpus = job.reading.decoder == Decoder::Gpu ? job.resources.gpus : std::vector<int>(),
                .stop = m_session.stop};
    }

    /// Opens the source, and finds its frames that have true boxes.
    void open() {
        const std::string& input = m_results.job.input;
        m_source = openInput(input, sourceOptions(), InputKind::Picture);
        const SourceInfo info = m_source->info();
        const std::vector<FolderFile> files = filesToScore(m_results.job, info);
        std::ranges::for_each(info.notes, [&](const Message& note) { m_session.note(note); });
        const std::vector<PictureName> names = pictureNamesOf(files);
        MatchedTruth truth = m_session.truth ? *m_session.truth
                                             : loadTruth(m_results.search.truth, names,
                                                         m_results.search.label, m_session.stop);
        if (truth.pictures.size() != names.size())
            throw InputError(input + ": has changed since the true boxes were matched to it");
        std::ranges::for_each(truth.notes, [&](const std::string& note) { m_session.note(note); });

        std::vector<std::string> labelled;
        std::int64_t frames = 0;
        for (const FolderFile& file : files) {
            const std::size_t before = m_pictures.size();
            for (int page = 0; page < file.pages; ++page)
                if (std::optional<TruthEntry>& entry = truth.pictures[file.firstFrame + page])
                    add(frames + page, std::move(*entry));
            if (m_pictures.size() > before) {
                labelled.push_back(file.path);
                frames += file.pages;
                m_session.addFile(file.path);
            }
        }
        if (std::error_code unknown; std::filesystem::is_directory(input, unknown))
            m_source = openPictures(labelled, sourceOptions());
    }

    void add(std::int64_t frame, TruthEntry truth) {
        m_session.addContents(fmt::format("{} {} {}\n", frame, toText(truth.size), truth.relative));
        for (const auto& [area, label, mark] : truth.boxes)
            m_session.addContents(fmt::format("{} {} {} {} {}\n", area.x, area.y, area.width, area.height,
                                              static_cast<int>(mark)));
        m_pictures.push_back({frame, std::move(truth)});
    }

    void holdOut() {
        const double share = m_results.search.holdOut;
        std::vector<int> folds = assignFolds(std::vector<int>(m_pictures.size()), 1, share, 1);
        if (m_source->info().kind ==
            SourceKind::Video) // Neighbouring frames are too alike, so take the last.
            std::ranges::sort(folds, std::greater());
        const auto held = std::ranges::count(folds, heldOutFold);
        if (share > 0 && (held == 0 || held == std::ssize(folds)))
            throw InputError(
                fmt::format("a share of {} holds out {} of {}", share, held == 0 ? "none" : "all",
                            counted(std::ssize(folds), "labelled picture", "labelled pictures")));
        for (std::size_t index = 0; index < folds.size(); ++index)
            m_pictures[index].heldOut = folds[index] == heldOutFold;
    }

    Frame read(std::int64_t index) {
        constexpr std::int64_t mostFramesPassed = 100;
        if (index - m_nextFrame > mostFramesPassed)
            m_source->seek(index, m_session.stop);
        m_nextFrame = index + 1;
        while (!m_ahead || m_ahead->index < index) {
            m_ahead.reset();
            m_ahead = m_source->read(m_session.stop);
            if (!m_ahead)
                break;
        }
        if (!m_ahead || m_ahead->index > index)
            throw InputError(fmt::format("{}: frame {} cannot be read", m_results.job.input, index));
        return *std::exchange(m_ahead, std::nullopt);
    }

    /// The picture counts for all settings, or for none.
    void score(const LabelledPicture& picture) {
        std::vector<std::pair<Tally, double>> outcomes(m_session.settings.size());
        bool detecting = false;
        try {
            const Frame frame = read(picture.frame);
            for (const Message& note : frame.notes)
                m_session.note(note);
            const Size size = frame.picture().size();
            if (const std::string misfit = picture.truth.misfit(size); !misfit.empty())
                m_session.note(misfit);
            double done = 0;
            for (const std::vector<Batch>& group : m_groups) {
                const Job& job = m_session.jobs[group.front().places.front()];
                const Input input = makeInput(frame, job, HostMemory::Pageable, m_session.stop);
                const std::vector<TrueBox> truth =
                    framedBoxes(picture.truth.boxesOn(size), size, job.framing);
                detecting = true;
                for (const Batch& batch : group) {
                    detect(input, batch, [&](std::size_t setting, const Output& output, double ms) {
                        throwIfStopped(m_session.stop);
                        const Detections found = inFrame(std::get<Detections>(output), input.region);
                        outcomes[batch.places[setting]] = {
                            scorePicture(found.items, truth, m_results.search.overlap).tally, ms};
                    });
                    done += static_cast<double>(batch.places.size());
                    m_session.advance(done / static_cast<double>(outcomes.size()));
                }
                detecting = false;
            }
        } catch (const InputError& error) {
            if (detecting) // The fault is the setting's, and would come again with every picture.
                throw;
            m_results.failures.emplace_back(error.what());
            return;
        }
        m_warm = true;
        book(outcomes, picture.heldOut);
    }

    /// The first run starts threads, and on a GPU the first run of each kernel loads it. Those are not timed.
    void detect(const Input& input, const Batch& batch, const BatchBackend::Take& take) {
        if (!m_warm)
            m_backend->run(input.operand(), std::span(batch.params).first(1), {m_session.stop},
                           [](auto&&...) {});
        m_warm = m_warm || !m_onGpu;
        m_backend->run(input.operand(), batch.params, {m_session.stop}, take);
    }

    void book(const std::vector<std::pair<Tally, double>>& outcomes, bool heldOut) {
        m_results.points.resize(outcomes.size());
        for (std::size_t place = 0; place < outcomes.size(); ++place) {
            Point& point = m_results.points[place];
            point.setting = m_session.settings[place];
            (heldOut ? point.heldOut : point.score).boxes += outcomes[place].first;
            point.totalMs += outcomes[place].second;
            ++point.runs;
        }
        ++(heldOut ? m_results.heldOutItems : m_results.items);
    }

    Session& m_session;
    Results& m_results;
    bool m_onGpu = false;
    bool m_warm = false;
    std::unique_ptr<Source> m_source;
    std::int64_t m_nextFrame = 0;
    std::optional<Frame> m_ahead; ///< Read in place of a frame that a damaged video lacks.
    std::vector<LabelledPicture> m_pictures;
    std::unique_ptr<BatchBackend> m_backend;
    std::vector<std::vector<Batch>> m_groups; ///< The batches of each framing.
};

} // namespace

std::vector<FolderFile> filesToScore(const Job& job, const SourceInfo& info) {
    if (info.kind == SourceKind::Camera || info.frames == 0)
        throw InputError(job.input + ": a search needs pictures, or a video of known length");
    std::error_code unknown;
    return std::filesystem::is_directory(job.input, unknown)
               ? listFolder(job.input, job.reading)
               : std::vector{FolderFile{job.input, 0, static_cast<int>(info.frames)}};
}

void searchDetector(Session& session) {
    DetectorSearch(session).run();
}

} // namespace framerace::tune
