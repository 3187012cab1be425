#pragma once

// Holds a detector to the true boxes of a whole input, again and again as its parameters change.

#include "engine/data/scoring.h"
#include "engine/run/runner.h"

#include <atomic>

namespace framerace {

/// The true boxes of one input, and how they count. It is never changed, so threads share it.
struct InputTruth {
    std::string input;
    Reading reading;
    std::shared_ptr<const std::vector<PictureName>> pictures; ///< By Frame::index.
    std::vector<std::shared_ptr<const TruthEntry>> entries;   ///< Likewise; null for an unlabelled picture.
    std::string label;                                        ///< See countsFor().
    double overlap = defaultOverlap;

    bool belongsTo(const Job& job) const {
        return job.input == input && job.reading.recursive == reading.recursive;
    }
    /// Null if the frame is unlabelled.
    const TruthEntry* entryOf(std::int64_t frame) const;
    /// The boxes that count, on the picture as the algorithm sees it.
    std::vector<TrueBox> boxesOf(std::int64_t frame, Size decoded, const Framing& framing) const;
};

/// The frames of a picture, a folder or a video. Throws InputError for an input with no known end.
std::vector<PictureName> listFrames(const std::string& input, const Reading& reading,
                                    const std::stop_token& stop = {});

/// A miss or a false alarm. They are in order by frame, and then from left to right.
struct Mistake {
    std::int64_t frame = 0;
    Box box; ///< On the framed picture.
    BoxOutcome outcome = BoxOutcome::Miss;

    auto operator<=>(const Mistake&) const = default; // NOLINT(modernize-use-nullptr)
};

struct InputScore {
    Tally tally;
    double averagePrecision = 0;
    std::int64_t pictures = 0; ///< That were scored.
    std::vector<Mistake> mistakes;
    std::vector<std::string> notes; ///< On pictures that cannot be read, and entries that do not fit theirs.
};

/// Keeps the decoded pictures, as far as memory allows, and the last job's detections. So a new parameter
/// costs no decoding, and a changed true box no detecting. It is used by one thread at a time.
class TruthScorer {
public:
    /// Scores the labelled pictures. Boxes are merged if the job says so, but never followed. Throws what the
    /// job throws, and InputError if it finds no boxes.
    InputScore score(const Job& job, const InputTruth& truth, const std::stop_token& stop = {});

    /// The entries as writeTruth() takes them for a file at `path`. Throws InputError and Cancelled.
    std::vector<TruthEntry> entriesToSave(const InputTruth& truth, const std::string& path,
                                          const std::stop_token& stop = {});

    /// Frees the pictures and the back ends.
    void forget();

    /// How many pictures the current call of score() has done. Any thread may ask.
    std::int64_t picturesDone() const { return m_done; }

private:
    struct Known {
        Size decoded;
        std::optional<Input> input;
        std::optional<std::vector<Detection>> found; ///< On the framed picture.
    };

    void turnTo(const InputTruth& truth);
    void adopt(const Job& job);
    Frame read(std::int64_t frame, const std::stop_token& stop);
    Input inputOf(std::int64_t frame, const std::stop_token& stop);

    std::shared_ptr<const std::vector<PictureName>> m_pictures; ///< Tells one loading from the next.
    std::string m_input;
    Reading m_reading;
    std::shared_ptr<class Source> m_source;
    std::int64_t m_nextFrame = 0; ///< Of the source, or -1 if that is not known.
    Job m_job;
    Runner m_runner;
    std::map<std::int64_t, Known> m_known;
    std::size_t m_bytesLeft = 0;
    std::atomic<std::int64_t> m_done = 0;
};

} // namespace framerace
