#pragma once

// Which frames of its inputs a run takes, and how it wants them.

#include "engine/media/source.h"
#include "engine/model/job.h"

#include <limits>

namespace framerace {

/// Goes by Frame::index.
struct FrameRange {
    static constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();

    std::int64_t first = 0;
    std::int64_t last = endless;
    std::int64_t most = endless; ///< Files that cannot be read do not count.

    /// How many it takes of an input of so many frames. For both, 0 stands for a number that is not known.
    std::int64_t countOf(std::int64_t frames) const;
    bool operator==(const FrameRange&) const = default;
};

/// Reads "N" for the first N frames, "FIRST..LAST" or "FIRST..". Throws InputError.
FrameRange parseFrameRange(const std::string& text);

/// What the users of a job's results need.
struct Needs {
    /// Each frame as the user sees it, in colour and in the host's memory, such as to draw on it.
    bool pictures = true;
    FrameRange frames;
};

/// How to open the job's input so that it is read as fast as the needs allow. "auto" counts as the CPU. Loads
/// no driver.
SourceOptions sourceOptionsFor(const Job& job, const Needs& needs);

/// The inputs in order, with each run of picture files as one group, so that they are decoded side by side.
std::vector<std::vector<std::string>> groupInputs(const std::vector<std::string>& inputs, InputKind kind);

/// The chosen frames of one group of inputs. Each input numbers its frames from 0.
class Selection final : public Source {
public:
    /// Throws what openInput() throws.
    Selection(const std::vector<std::string>& group, Job job, const Needs& needs, std::stop_token stop = {});

    /// `frames` counts the chosen ones.
    SourceInfo info() const override;
    /// Throws InputError if the input ends before the range begins.
    std::optional<Frame> read(std::stop_token stop) override;
    void seek(std::int64_t index, std::stop_token stop) override;

    /// The frame that read() gives next; null at the end.
    const Frame* peek(const std::stop_token& stop);

private:
    std::optional<Frame> nextOfFiles(const std::stop_token& stop);
    std::optional<Frame> nextOfInput(const std::stop_token& stop);

    std::string m_input; ///< Empty for several files.
    FrameRange m_range;
    std::unique_ptr<Source> m_source;
    std::optional<Frame> m_peeked;
    std::optional<Frame> m_ahead; ///< The start of the file after m_passedOver.
    bool m_begun = false;
    bool m_ended = false;
    std::int64_t m_given = 0;
    std::string m_passedOver; ///< A file of which no frame has been in the range so far.
};

} // namespace framerace
