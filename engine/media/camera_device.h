#pragma once

// V4L2, the kernel's interface to cameras.

#include "engine/media/cameras.h"
#include "engine/media/video_module/interface.h"

#include <chrono>

namespace framerace {

/// An open /dev/videoN.
class CameraDevice {
public:
    explicit CameraDevice(int index);
    ~CameraDevice();
    CameraDevice(const CameraDevice&) = delete;
    CameraDevice& operator=(const CameraDevice&) = delete;

    int descriptor() const { return m_descriptor; }
    int openError() const { return m_openError; }
    /// An ioctl. If it returns false, errno says why.
    bool ask(unsigned long request, void* argument) const;

private:
    int m_descriptor;
    int m_openError;
};

/// A camera that is sending frames.
class CameraCapture {
public:
    /// Throws UnavailableError, which says why the camera does not start.
    CameraCapture(const Camera& camera, const std::optional<CameraMode>& wanted);

    /// The mode obtained.
    CameraMode mode() const { return {m_format.size, m_fps, formatName(m_format.code)}; }
    const video::BufferFormat& format() const { return m_format; }

    /// The newest frame, which stays valid until the next call. It is empty if none came in time, and there
    /// is nothing if the camera is gone.
    std::optional<std::span<const std::uint8_t>> newest(std::chrono::milliseconds timeout);
    /// The older frames that the last call dropped.
    int passedOver() const { return m_passedOver; }

private:
    bool setMode(const std::optional<CameraMode>& wanted);
    bool mapBuffers();
    bool enqueue(std::uint32_t index) const;

    struct Buffer {
        std::shared_ptr<void> memory;
        std::size_t bytes = 0;
    };

    CameraDevice m_device;
    video::BufferFormat m_format;
    double m_fps = 0;
    std::vector<Buffer> m_buffers;
    std::optional<std::uint32_t> m_lent; ///< The buffer that the caller has.
    int m_passedOver = 0;
};

} // namespace framerace
