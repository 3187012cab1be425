#include "engine/media/video_module/original.h"
#include "engine/media/video_module/parts.h"
#include "engine/support/opencv.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include <array>
#include <cmath>

namespace framerace::video {

namespace {

/// Every usual frame rate has a whole number of these ticks between its frames.
constexpr AVRational fineTick{1, 120'000};

class LibavFileWriter final : public FileWriter {
public:
    // The codecs need even sides, so an odd one gets a black line.
    explicit LibavFileWriter(WriteSettings settings)
        : m_settings(std::move(settings)),
          m_canvas(roundUp(m_settings.size.height, 2), roundUp(m_settings.size.width, 2), CV_8UC3),
          m_sink([this](AVPacket& packet, AVRational timeBase) { store(packet, timeBase); }) {
        captureLog();
        AVFormatContext* container = nullptr;
        check(avformat_alloc_output_context2(&container, nullptr, nullptr,
                                             ("file:" + m_settings.path).c_str()));
        m_container.reset(container);
        m_stream = avformat_new_stream(container, nullptr);
        if (m_stream == nullptr)
            throw std::bad_alloc();
        if (auto demuxer = m_settings.original.empty() ? nullptr : Demuxer::openFile(m_settings.original))
            naming([&] {
                m_original.emplace(std::move(demuxer), m_settings.original, m_settings.originalSeconds,
                                   *container);
            });
        m_lead = m_original ? m_original->leadSeconds() : 0;
        openEncoder();

        check(avio_open(&container->pb, container->url, AVIO_FLAG_WRITE));
        m_bytes.reset(container->pb);
        check(avformat_write_header(container, nullptr));
    }

    void write(const ImageView& picture, double seconds) override {
        m_seconds = seconds + m_lead;
        if (m_original)
            naming([&] { m_original->advanceTo(m_seconds, m_sink); });
        const cv::Mat fitted = onCanvas(toMat(picture));
        check(av_frame_make_writable(m_frame.get()));
        const std::array<const std::uint8_t*, 4> planes{fitted.data};
        const std::array<int, 4> strides{static_cast<int>(fitted.step)};
        sws_scale(m_scaler.get(), planes.data(), strides.data(), 0, fitted.rows, m_frame->data,
                  m_frame->linesize);
        m_frame->pts = std::max(ticksOf(m_seconds), m_frame->pts + 1);
        encode(m_frame.get());
    }

    double leaveOriginal() override {
        double end = m_seconds + 1 / m_settings.fps;
        if (m_original)
            naming([&] { end = m_original->finish(end, m_sink); });
        m_original.reset();
        return end - m_lead;
    }

    void finish() override {
        const double end = leaveOriginal() + m_lead;
        encode(nullptr);
        storeHeld(ticksOf(end));
        check(av_write_trailer(m_container.get()));
        avio_flush(m_bytes.get());
        check(m_bytes->error);
        check(avio_close(m_bytes.release()));
    }

private:
    class WriteError : public InputError {
    public:
        using InputError::InputError;
    };

    void check(int code) const {
        if (code < 0)
            throw WriteError(fmt::format("{}: cannot be written: {}", m_settings.name, errorText(code)));
    }

    /// Puts the file's name before what goes wrong with the sound.
    void naming(const std::function<void()>& action) const {
        try {
            action();
        } catch (const WriteError&) {
            throw;
        } catch (const Error& error) {
            throw InputError(m_settings.name + ": " + error.what());
        }
    }

    std::int64_t ticksOf(double seconds) const {
        return std::llround(seconds / av_q2d(m_encoder->time_base));
    }

    void openEncoder() {
        // AVI has only a frame rate, and fills gaps with empty frames.
        const bool avi = std::string_view(m_container->oformat->name) == "avi";
        const double baseRate = std::max(m_original ? m_original->baseRate() : 0, m_settings.fps);
        const AVCodec* codec =
            avi ? avcodec_find_encoder(AV_CODEC_ID_MJPEG) : avcodec_find_encoder_by_name("libx264");
        m_encoder = own(avcodec_alloc_context3(codec));
        AVCodecContext& encoder = *m_encoder;
        encoder.width = m_canvas.cols;
        encoder.height = m_canvas.rows;
        encoder.sample_aspect_ratio = {1, 1};
        encoder.framerate = av_d2q(baseRate, 100'000);
        encoder.time_base = avi ? av_inv_q(encoder.framerate) : fineTick;
        encoder.pix_fmt = avi ? AV_PIX_FMT_YUVJ420P : AV_PIX_FMT_YUV420P;
        encoder.color_range = avi ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
        encoder.colorspace = AVCOL_SPC_SMPTE170M;
        encoder.thread_count = 0;
        // Packets then come in the order of their frames, so each lasts until the next.
        encoder.max_b_frames = 0;
        encoder.flags |=
            (m_container->oformat->flags & AVFMT_GLOBALHEADER) != 0 ? AV_CODEC_FLAG_GLOBAL_HEADER : 0;
        if (avi) {
            encoder.flags |= AV_CODEC_FLAG_QSCALE;
            encoder.global_quality = 3 * FF_QP2LAMBDA;
        } else if (codec != nullptr) {
            av_opt_set(encoder.priv_data, "preset", "veryfast", 0);
            av_opt_set(encoder.priv_data, "crf", "20", 0);
        }
        if (avcodec_open2(&encoder, nullptr, nullptr) < 0)
            throw InputError(fmt::format("{}: no encoder takes {}x{} in this format", m_settings.name,
                                         m_settings.size.width, m_settings.size.height));
        check(avcodec_parameters_from_context(m_stream->codecpar, &encoder));
        m_stream->time_base = encoder.time_base;
        m_stream->avg_frame_rate = encoder.framerate;

        m_scaler =
            own(sws_getContext(encoder.width, encoder.height, AV_PIX_FMT_BGR24, encoder.width, encoder.height,
                               encoder.pix_fmt, SWS_BILINEAR | SWS_ACCURATE_RND, nullptr, nullptr, nullptr));
        m_frame->format = encoder.pix_fmt;
        m_frame->width = encoder.width;
        m_frame->height = encoder.height;
        m_frame->quality = encoder.global_quality;
        m_frame->pts = -1;
        check(av_frame_get_buffer(m_frame.get(), 0));
    }

    cv::Mat onCanvas(const cv::Mat& picture) {
        if (picture.size() == m_canvas.size())
            return picture;
        const Size full = m_settings.size;
        const double scale = std::min(1.0 * full.width / picture.cols, 1.0 * full.height / picture.rows);
        const cv::Size size(std::max(1, cvRound(picture.cols * scale)),
                            std::max(1, cvRound(picture.rows * scale)));
        const cv::Point corner((full.width - size.width) / 2, (full.height - size.height) / 2);
        m_canvas.setTo(0);
        cv::resize(picture, m_canvas(cv::Rect(corner, size)), size, 0, 0,
                   scale < 1 ? cv::INTER_AREA : cv::INTER_LINEAR);
        return m_canvas;
    }

    /// Null takes what the encoder still holds.
    void encode(const AVFrame* frame) {
        check(avcodec_send_frame(m_encoder.get(), frame));
        while (true) {
            auto packet = own(av_packet_alloc());
            const int code = avcodec_receive_packet(m_encoder.get(), packet.get());
            if (code == AVERROR(EAGAIN) || code == AVERROR_EOF)
                return;
            check(code);
            storeHeld(packet->pts);
            m_held = std::move(packet);
        }
    }

    void storeHeld(std::int64_t endPts) {
        if (!m_held)
            return;
        m_held->stream_index = m_stream->index;
        m_held->duration = std::max<std::int64_t>(endPts - m_held->pts, 1);
        store(*m_held, m_encoder->time_base);
    }

    void store(AVPacket& packet, AVRational timeBase) {
        av_packet_rescale_ts(&packet, timeBase, m_container->streams[packet.stream_index]->time_base);
        check(av_interleaved_write_frame(m_container.get(), &packet));
        check(m_bytes->error);
    }

    WriteSettings m_settings;
    cv::Mat m_canvas;
    Original::Sink m_sink;
    Owned<AVIOContext> m_bytes;
    Owned<AVFormatContext> m_container;
    AVStream* m_stream = nullptr;
    std::optional<Original> m_original;
    Owned<AVCodecContext> m_encoder;
    Owned<SwsContext> m_scaler;
    Owned<AVFrame> m_frame = own(av_frame_alloc());
    Owned<AVPacket> m_held; ///< Its duration is not known until the next one comes.
    double m_seconds = 0;   ///< Of the last frame.
    double m_lead = 0;      ///< Of the sound before the first frame.
};

} // namespace

std::unique_ptr<FileWriter> createFile(const WriteSettings& settings) {
    return std::make_unique<LibavFileWriter>(settings);
}

} // namespace framerace::video
