#include "engine/media/camera_source.h"

#include "engine/media/frame_pool.h"
#include "engine/media/video_loader.h"

#include <fmt/format.h>

#include <thread>

namespace framerace {

using namespace std::chrono_literals;

namespace {

constexpr auto pollInterval = 50ms;
constexpr auto longestSilence = 1500ms;
/// Cameras take a while to set their exposure before the first frame.
constexpr auto longestStart = 5s;

std::optional<CameraMode> chooseMode(const Camera& camera, const std::optional<CameraMode>& wanted) {
    for (CameraMode mode : camera.modes) {
        if (!wanted)
            return mode;
        if (mode.size == wanted->size && (wanted->format.empty() || mode.format == wanted->format) &&
            mode.fps + 0.5 >= wanted->fps) {
            mode.fps = wanted->fps > 0 ? wanted->fps : mode.fps;
            return mode;
        }
    }
    return wanted; // The driver picks what comes closest.
}

class CameraSource final : public Source {
public:
    CameraSource(const CameraRequest& request, HostMemory memory)
        : m_camera(probeCamera(request.index)),
          m_pool(memory),
          m_reader(videoModule().openCamera(request.index, chooseMode(m_camera, request.mode))) {
        if (!m_reader)
            throw UnavailableError(fmt::format("camera {} ({}) offers no picture format that can be read",
                                               m_camera.index, m_camera.name));
    }

    SourceInfo info() const override {
        const CameraMode mode = m_reader->mode();
        return {.kind = SourceKind::Camera, .name = m_camera.name, .detail = describe(mode), .fps = mode.fps};
    }

    std::optional<Frame> read(std::stop_token stop) override {
        const auto deadline = Clock::now() + (m_index == 0 ? longestStart : longestSilence);
        while (Clock::now() < deadline) {
            throwIfStopped(stop);
            const auto asked = Clock::now();
            const auto state = m_reader->wait(pollInterval);
            const auto captured = Clock::now();
            if (state == video::CameraReader::Wait::Gone)
                throw SourceLost(
                    fmt::format("camera {} ({}) was disconnected", m_camera.index, m_camera.name));
            if (state == video::CameraReader::Wait::NotYet) {
                // A failed device may answer at once.
                std::this_thread::sleep_until(asked + pollInterval / 5);
                continue;
            }
            const Image picture = m_reader->retrieve([&](Size size) { return m_pool.take(size); });
            if (picture.empty())
                continue;
            if (m_index == 0)
                m_started = captured;
            return Frame{.content = picture,
                         .index = m_index++,
                         .seconds = millisecondsBetween(m_started, captured) / 1000,
                         .captured = captured,
                         .name = cameraInput(m_camera.index)};
        }
        throw SourceLost(
            fmt::format("camera {} ({}) has stopped sending frames", m_camera.index, m_camera.name));
    }

    void seek(std::int64_t /*index*/, std::stop_token /*stop*/) override {}

private:
    Camera m_camera;
    FramePool m_pool;
    std::unique_ptr<video::CameraReader> m_reader;
    std::int64_t m_index = 0;
    Clock::time_point m_started;
};

} // namespace

std::unique_ptr<Source> openCameraSource(const CameraRequest& request, HostMemory memory) {
    return std::make_unique<CameraSource>(request, memory);
}

} // namespace framerace
