// Frame N is the Nth frame that decoding from the start gives. A seek jumps to a key frame whose number is
// known from counting packets, and decodes forward. Where that count cannot be trusted, it decodes from the
// start.

#include "engine/media/video_module/conversion.h"
#include "engine/media/video_module/decoder.h"
#include "engine/media/video_module/deep_samples.h"
#include "engine/media/video_module/key_index.h"
#include "engine/media/video_module/parts.h"
#include "engine/media/video_module/splitter.h"
#include "engine/media/video_module/tone_mapping.h"

#include <algorithm>

namespace framerace::video {

namespace {

/// Up to this far ahead, decoding is quicker than jumping.
constexpr std::int64_t shortHop = 32;
/// So many frames show whether each packet gives one, before packets are counted in their place.
constexpr std::int64_t trialFrames = 8;
/// Up to this long after a jump, a lost or flawed frame may be the fault of the jump and not of the file.
constexpr std::int64_t settlingFrames = 64;

int threadsFor(const AVCodecParameters& codec, const ReadSettings& settings) {
    // FFmpeg advises against more than 16 threads. Each holds a few frames, in YUV and in BGR.
    constexpr std::size_t mostThreads = 16;
    constexpr std::size_t bytesPerPixel = 16;
    const std::size_t pixels = std::max<std::size_t>(1, std::size_t{1} * codec.width * codec.height);
    const std::size_t fitting = settings.memoryBytes / (pixels * bytesPerPixel);
    return std::min(settings.threads, static_cast<int>(std::clamp<std::size_t>(fitting, 1, mostThreads)));
}

std::string framesText(std::int64_t count) {
    return fmt::format("{} frame{}", count, count == 1 ? "" : "s");
}

class LibavFileReader final : public FileReader {
public:
    LibavFileReader(std::string path, std::unique_ptr<Demuxer> demuxer, const ReadSettings& settings)
        : m_path(std::move(path)),
          m_threads(threadsFor(*demuxer->video().codecpar, settings)),
          m_demuxer(std::move(demuxer)),
          m_decoder(std::make_unique<StreamDecoder>(*m_demuxer, m_threads)),
          m_look(std::make_shared<ClipLook>(
              ClipLook{m_demuxer->orientation(), m_demuxer->video().sample_aspect_ratio})) {}

    /// Returns false if there is no frame.
    bool start(const std::optional<SampleRange>& range) {
        m_held = decodeNext({});
        if (!m_held)
            return false;
        const AVFrame& first = m_held->frame();
        m_size = {first.width, first.height};
        m_canJump = first.pts != AV_NOPTS_VALUE;
        if (isHighDynamicRange(first))
            m_colourNote = fmt::format("the HDR video ({}) was tone-mapped to 8 bits",
                                       first.color_trc == AVCOL_TRC_SMPTE2084 ? "PQ" : "HLG");
        if (deepBits(first) > 0) {
            const SampleScaling scaling =
                range ? SampleScaling{*range} : findClipScaling(m_path, first, m_threads);
            m_colourNote = scaling.note;
            for (int sample = 0; (range || !scaling.note.empty()) && sample <= UINT16_MAX; ++sample)
                m_look->deepValues.push_back(scaling(sample));
        }
        return true;
    }

    double fps() const override {
        constexpr double usual = 25;
        return m_demuxer->fps() > 0 ? m_demuxer->fps() : usual;
    }

    std::int64_t frameCount() const override {
        const std::int64_t claimed = m_demuxer->frameCount();
        return m_exactCount.value_or(claimed > 0 ? std::max(claimed, m_nextIndex) : 0);
    }

    Size size() const override { return m_size; }
    int threads() const override { return m_threads; }

    std::vector<Message> notes() const override {
        std::vector<Message> notes;
        if (!m_colourNote.empty())
            notes.push_back(m_colourNote);
        if (const int others = m_demuxer->otherVideos(); others > 0)
            notes.emplace_back(fmt::format("only one of the file's {} video tracks was read", others + 1));
        const std::int64_t claimed = m_demuxer->frameCount();
        if (m_damage.cutOff && claimed > frameCount())
            notes.emplace_back(fmt::format("the video is cut off: only {} of {}{} could be read",
                                           frameCount(), m_demuxer->video().nb_frames > 0 ? "" : "about ",
                                           framesText(claimed)));
        else if (m_damage.lostFrames > 0)
            notes.emplace_back(
                fmt::format("the video is damaged: {}{} could not be decoded, and the frames after "
                            "such a gap may have flaws",
                            m_damage.countedExactly ? "" : "at least ", framesText(m_damage.lostFrames)));
        else if ((m_damage.inContainer || m_damage.cutOff) && m_exactCount)
            notes.emplace_back(
                fmt::format("the video is damaged or cut off: {} could be read, and more may be missing",
                            framesText(*m_exactCount)));
        if (m_damage.flawedFrames > 0)
            notes.emplace_back(
                fmt::format("the decoder had to guess parts of {}", framesText(m_damage.flawedFrames)));
        return notes;
    }

    std::unique_ptr<Decoded> read(std::stop_token stop) override {
        auto frame = m_held ? std::move(m_held) : decodeNext(stop);
        m_held.reset();
        return frame;
    }

    void seek(std::int64_t index, std::stop_token stop) override {
        const std::int64_t target =
            std::max<std::int64_t>(0, std::min(index, m_exactCount.value_or(INT64_MAX) - 1));
        const std::int64_t position = m_held ? m_held->index : m_nextIndex;
        if (target < position || target > position + shortHop)
            approach(target, stop);
        decodeUpTo(target, stop);
        // The file was shorter than it claimed, and its length is known now.
        if (!m_held && m_exactCount > 0 && target >= m_exactCount)
            seek(target, stop);
    }

    std::unique_ptr<Splitter> split(std::stop_token stop) override {
        if (!m_held)
            m_held = decodeNext(stop);
        if (!m_held)
            return nullptr;
        auto demuxer = Demuxer::reopen(m_path);
        if (const auto key = m_held->index > 0 ? keyBefore(m_held->index, stop) : std::nullopt)
            if (!demuxer->jumpTo(*key, stop))
                demuxer = Demuxer::reopen(m_path);
        if (m_shiftSeconds != 0)
            throw Error("its time stamps go backwards");
        return makeSplitter(std::move(demuxer), *m_held);
    }

private:
    /// A frame without a time, or with one that is not later, as where two recordings were joined, follows
    /// the frame before it.
    double secondsOf(const AVFrame& frame) {
        const std::int64_t stamp = frame.best_effort_timestamp;
        const double following = m_nextIndex == 0 ? 0 : m_seconds + 1 / fps();
        if (stamp == AV_NOPTS_VALUE)
            return following;
        if (m_originPts == AV_NOPTS_VALUE) {
            m_originPts = stamp;
            m_shiftSeconds = following;
        }
        const AVRational tick = m_demuxer->video().time_base;
        const double stated =
            (static_cast<double>(stamp) - static_cast<double>(m_originPts)) * tick.num / tick.den;
        if (m_nextIndex == 0 || stated + m_shiftSeconds > m_seconds)
            return stated + m_shiftSeconds;
        // One stray stamp must not delay all later frames.
        if (constexpr double strayReach = 0.25; m_seconds - (stated + m_shiftSeconds) < strayReach)
            return m_seconds + 1e-3;
        m_shiftSeconds = following - stated;
        return following;
    }

    std::unique_ptr<DecodedFrame> decodeNext(const std::stop_token& stop) {
        auto frame = m_decoder->next(stop);
        const Damage damage = m_decoder->damage();
        if (m_jumpedTo && m_nextIndex < *m_jumpedTo + settlingFrames &&
            (m_decoder->skippedPackets() || damage.lostFrames > 0 || damage.flawedFrames > 0))
            return decodeAgain(m_nextIndex, stop);
        // The count at the end is the exact one, unless this pass has left out the start.
        m_damage = {
            !frame && !m_jumpedTo ? damage.lostFrames : std::max(damage.lostFrames, m_damage.lostFrames),
            std::max(damage.flawedFrames, m_damage.flawedFrames), damage.inContainer || m_damage.inContainer,
            damage.cutOff || m_damage.cutOff, damage.countedExactly};
        if (m_decoder->skippedPackets())
            m_countedFrames = std::min(m_countedFrames, m_nextIndex);
        if (!frame) {
            m_exactCount = m_nextIndex;
            return nullptr;
        }
        m_seconds = secondsOf(*frame);
        auto decoded = std::make_unique<DecodedFrame>(std::move(frame), m_look);
        decoded->index = m_nextIndex++;
        decoded->seconds = m_seconds;
        decoded->times = m_decoder->takeTimes();
        m_mostDecoded = std::max(m_mostDecoded, m_nextIndex);
        return decoded;
    }

    /// Gets to the frame from so far before it that the way there can be trusted. If the file ends before it,
    /// the last frame is held.
    std::unique_ptr<DecodedFrame> decodeAgain(std::int64_t index, const std::stop_token& stop) {
        restartAt(keyBefore(index - settlingFrames, stop), stop);
        decodeUpTo(index, stop);
        return m_held && m_held->index == index ? std::move(m_held) : nullptr;
    }

    /// Holds frame `target`, or the last frame if the file ends before it.
    void decodeUpTo(std::int64_t target, const std::stop_token& stop) {
        while (!m_held || m_held->index < target) {
            throwIfStopped(stop);
            auto frame = decodeNext(stop);
            if (!frame)
                return;
            m_held = std::move(frame);
        }
    }

    std::optional<KeyFrame> keyBefore(std::int64_t target, const std::stop_token& stop) {
        if (!m_canJump)
            return std::nullopt;
        if (!m_index)
            m_index.emplace(m_path, m_originPts);
        const auto key = m_index->keyBefore(std::min(target, m_countedFrames - 1), stop);
        return key && key->index > 0 ? key : std::nullopt;
    }

    /// Gets to a frame at or before `target` from which decoding gives the right pixels.
    void approach(std::int64_t target, const std::stop_token& stop) {
        if (m_mostDecoded < trialFrames && target > trialFrames)
            decodeUpTo(trialFrames, stop);
        const auto key = keyBefore(target, stop);
        const std::int64_t position = m_held ? m_held->index : m_nextIndex;
        if (position > target || (key && position < key->index))
            restartAt(key, stop);
    }

    /// Without a key frame, at the start.
    void restartAt(const std::optional<KeyFrame>& key, const std::stop_token& stop) {
        try {
            if (key && jumpTo(*key, stop))
                return;
        } catch (const Cancelled&) {
            rewind();
            throw;
        }
        m_canJump = m_canJump && !key;
        rewind();
    }

    bool jumpTo(const KeyFrame& key, const std::stop_token& stop) {
        m_held.reset();
        if (!m_demuxer->jumpTo(key, stop))
            return false;
        m_decoder->restart(key.pts);
        m_jumpedTo = key.index;
        m_nextIndex = key.index;
        m_seconds = m_shiftSeconds = 0;
        const auto knownCount = m_exactCount;
        m_held = decodeNext(stop);
        m_exactCount = knownCount;
        return m_held && m_held->frame().pts == key.pts;
    }

    void rewind() {
        auto demuxer = Demuxer::reopen(m_path);
        m_decoder = std::make_unique<StreamDecoder>(*demuxer, m_threads);
        m_demuxer = std::move(demuxer);
        m_held.reset();
        m_jumpedTo.reset();
        m_nextIndex = 0;
        m_shiftSeconds = 0;
        m_originPts = m_canJump ? m_originPts : AV_NOPTS_VALUE;
    }

    std::string m_path;
    int m_threads;
    std::unique_ptr<Demuxer> m_demuxer;
    std::unique_ptr<StreamDecoder> m_decoder;
    std::shared_ptr<ClipLook> m_look;
    Size m_size;
    Message m_colourNote;
    Damage m_damage;

    std::unique_ptr<DecodedFrame> m_held; ///< Decoded, and the next to be read.
    std::int64_t m_nextIndex = 0;         ///< Of the frame that the decoder gives next.
    std::int64_t m_mostDecoded = 0;
    std::optional<std::int64_t> m_exactCount;

    std::int64_t m_originPts = AV_NOPTS_VALUE;
    double m_seconds = 0; ///< Of the frame last decoded.
    double m_shiftSeconds = 0;

    std::optional<KeyIndex> m_index;
    bool m_canJump = false;
    std::optional<std::int64_t> m_jumpedTo;   ///< The frame at which this pass began, unless at the start.
    std::int64_t m_countedFrames = INT64_MAX; ///< Counting packets is known to go wrong from this frame on.
};

} // namespace

Outline outlineOf(const std::string& path) {
    const auto demuxer = Demuxer::openHeader(path);
    if (!demuxer)
        return {};
    const AVCodecParameters& codec = *demuxer->video().codecpar;
    return {{codec.width, codec.height}, demuxer->frameCount()};
}

std::unique_ptr<FileReader> openFile(const std::string& path, const ReadSettings& settings) {
    auto demuxer = Demuxer::openFile(path);
    if (!demuxer)
        return nullptr;
    try {
        auto reader = std::make_unique<LibavFileReader>(path, std::move(demuxer), settings);
        return reader->start(settings.range) ? std::move(reader) : nullptr;
    } catch (const UnknownCodec& error) {
        throw InputError(path + ": " + error.what());
    }
}

} // namespace framerace::video
