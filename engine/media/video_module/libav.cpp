#include "engine/media/video_module/libav.h"

#include <algorithm>
#include <array>
#include <mutex>

namespace framerace::video {

namespace {

void countLoggedDamage(void* sender, int level, const char* text, va_list /*arguments*/) {
    const AVClass* kind = sender != nullptr ? *static_cast<const AVClass**>(sender) : nullptr;
    void* damage = nullptr;
    if (kind == avformat_get_class() && level <= AV_LOG_ERROR)
        damage = static_cast<AVFormatContext*>(sender)->opaque;
    else if (kind == avcodec_get_class() && std::string_view(text).starts_with("concealing"))
        damage = static_cast<AVCodecContext*>(sender)->opaque;
    if (damage != nullptr)
        ++static_cast<LoggedDamage*>(damage)->count;
}

} // namespace

void Release::operator()(AVFormatContext* format) const {
    if (format->iformat != nullptr)
        avformat_close_input(&format);
    else
        avformat_free_context(format);
}

Owned<AVPacket> paddedCopy(std::span<const std::uint8_t> buffer) {
    auto packet = own(av_packet_alloc());
    if (av_new_packet(packet.get(), static_cast<int>(buffer.size())) < 0)
        throw std::bad_alloc();
    std::ranges::copy(buffer, packet->data);
    return packet;
}

std::string errorText(int code) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av_strerror(code, text.data(), text.size());
    return text.data();
}

void captureLog() {
    static std::once_flag once;
    std::call_once(once, [] { av_log_set_callback(countLoggedDamage); });
}

} // namespace framerace::video
