#include "engine/media/video_module/conversion.h"
#include "engine/media/video_module/decoder.h"
#include "engine/media/video_module/parts.h"

#include <condition_variable>
#include <mutex>

namespace framerace::video {

namespace {

/// For connecting, and again for the first frame, which has to wait for a key frame.
constexpr std::chrono::seconds longestConnecting{10};
constexpr std::chrono::seconds longestNetworkSilence{4};

class LibavNetworkCamera final : public NetworkCamera {
public:
    LibavNetworkCamera(const std::string& address, const std::stop_token& stop)
        : m_thread([this, address](const std::stop_token& closing) { receive(address, closing); }) {
        std::unique_lock lock(m_mutex);
        awaitFrame(lock, stop);
        m_size = m_newest->stretchedSize();
    }

    Size size() const override { return m_size; }
    double fps() const override { return m_fps; }
    std::string codec() const override { return m_codec; }

    std::unique_ptr<Decoded> newest(std::stop_token stop) override {
        std::unique_lock lock(m_mutex);
        awaitFrame(lock, stop);
        return std::move(m_newest);
    }

private:
    /// Ends FFmpeg's waiting when the camera is closed or has been silent for too long.
    struct Patience {
        std::stop_token closing;
        Clock::time_point deadline = Clock::now() + longestConnecting;

        bool timedOut() const { return Clock::now() > deadline; }
        static int isOver(void* opaque) {
            const auto& self = *static_cast<Patience*>(opaque);
            return self.closing.stop_requested() || self.timedOut() ? 1 : 0;
        }
    };

    void awaitFrame(std::unique_lock<std::mutex>& lock, const std::stop_token& stop) {
        m_changed.wait(lock, stop, [&] { return m_newest || !m_loss.empty(); });
        throwIfStopped(stop);
        if (!m_newest)
            throw UnavailableError(m_loss);
    }

    void receive(const std::string& address, const std::stop_token& closing) {
        std::string loss;
        try {
            Patience patience{closing};
            const auto demuxer = Demuxer::openAddress(address, {Patience::isOver, &patience});
            const AVFormatContext& container = demuxer->container();
            if (container.pb != nullptr && container.duration > 0 && avio_size(container.pb) > 0)
                throw UnavailableError("sends a file, not a live picture; download the file and open that");
            const bool anyFrame = decodeAll(*demuxer, patience);
            loss = !anyFrame             ? "sends no frame that can be decoded"
                   : patience.timedOut() ? "has stopped sending frames"
                                         : "was disconnected";
        } catch (const UnavailableError& error) {
            loss = error.what();
        } catch (const std::exception& error) {
            loss = "cannot be read: " + messageOf(error);
        }
        const std::scoped_lock lock(m_mutex);
        m_loss = loss;
        m_changed.notify_all();
    }

    /// Returns false if there was no frame at all.
    bool decodeAll(Demuxer& demuxer, Patience& patience) {
        const AVCodecParameters& codec = *demuxer.video().codecpar;
        // Multipart JPEG has no rate, and FFmpeg makes one up.
        m_fps = std::string_view(demuxer.container().iformat->name) == "mpjpeg" ? 0 : demuxer.fps();
        m_codec = avcodec_get_name(codec.codec_id);
        // Each further thread delays the picture by a frame, so only large pictures get them.
        StreamDecoder decoder(demuxer, Size{codec.width, codec.height}.area() > 1920 * 1088 ? 4 : 1);
        const auto look = std::make_shared<ClipLook>(ClipLook{demuxer.orientation()});
        patience.deadline = Clock::now() + longestConnecting;
        std::int64_t index = 0;
        while (auto frame = decoder.next(patience.closing)) {
            auto decoded = std::make_unique<DecodedFrame>(std::move(frame), look);
            decoded->index = index++;
            decoded->arrived = Clock::now();
            decoded->times.decode = decoder.takeTimes().decode;
            // The frames that the decoder gives up after a time-out are no sign of life.
            if (!patience.timedOut())
                patience.deadline = decoded->arrived + longestNetworkSilence;
            const std::scoped_lock lock(m_mutex);
            m_newest = std::move(decoded);
            m_changed.notify_all();
        }
        return index > 0;
    }

    // These do not change once there has been a frame.
    Size m_size;
    double m_fps = 0;
    std::string m_codec;

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::unique_ptr<DecodedFrame> m_newest;
    std::string m_loss;
    std::jthread m_thread;
};

} // namespace

std::unique_ptr<NetworkCamera> openAddress(const std::string& address, std::stop_token stop) {
    return std::make_unique<LibavNetworkCamera>(address, stop);
}

} // namespace framerace::video
