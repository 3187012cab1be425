#include "engine/media/camera_device.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <thread>
#include <utility>

namespace framerace {

namespace {

v4l2_buffer captureBuffer(std::uint32_t index = 0) {
    return {.index = index, .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
}

std::string whyNotStarted(int error) {
    switch (error) {
    case ENODEV:
        return "was disconnected";
    case EBUSY:
        return "is in use by another program";
    case ENOSPC:
        return "refused to start, since its USB bus lacks the bandwidth; choose a smaller or an MJPG mode, "
               "or another port";
    default:
        return "refused to start: " + std::generic_category().message(error);
    }
}

} // namespace

CameraDevice::CameraDevice(int index)
    : m_descriptor(::open(fmt::format("/dev/video{}", index).c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)),
      m_openError(m_descriptor < 0 ? errno : 0) {}

CameraDevice::~CameraDevice() {
    if (m_descriptor >= 0)
        ::close(m_descriptor);
}

bool CameraDevice::ask(unsigned long request, void* argument) const {
    return TEMP_FAILURE_RETRY(::ioctl(m_descriptor, request, argument)) == 0;
}

CameraCapture::CameraCapture(const Camera& camera, const std::optional<CameraMode>& wanted)
    : m_device(camera.index) {
    int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    if (m_device.openError() == 0 && setMode(wanted) && mapBuffers() && m_device.ask(VIDIOC_STREAMON, &type))
        return;
    const int error = m_device.openError() != 0 ? m_device.openError() : errno;
    throw UnavailableError(fmt::format("camera {} ({}) {}", camera.index, camera.name, whyNotStarted(error)));
}

/// The driver picks what comes closest.
bool CameraCapture::setMode(const std::optional<CameraMode>& wanted) {
    v4l2_format format{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    v4l2_pix_format& picture = format.fmt.pix;
    if (!m_device.ask(VIDIOC_G_FMT, &format))
        return false;
    if (wanted) {
        const std::string& name = wanted->format;
        picture = {.width = static_cast<std::uint32_t>(wanted->size.width),
                   .height = static_cast<std::uint32_t>(wanted->size.height),
                   .pixelformat = name.size() == 4 ? v4l2_fourcc(name[0], name[1], name[2], name[3])
                                                   : picture.pixelformat};
        if (!m_device.ask(VIDIOC_S_FMT, &format))
            return false;
    }
    m_format = {picture.pixelformat,
                {static_cast<int>(picture.width), static_cast<int>(picture.height)},
                static_cast<int>(picture.bytesperline)};

    // Not every driver has a rate to set, or to tell.
    v4l2_streamparm rate{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    v4l2_fract& interval = rate.parm.capture.timeperframe;
    if (wanted && wanted->fps > 0) {
        interval = {1000, static_cast<std::uint32_t>(std::lround(wanted->fps * 1000))};
        m_device.ask(VIDIOC_S_PARM, &rate);
    }
    if (m_device.ask(VIDIOC_G_PARM, &rate) && interval.numerator != 0)
        m_fps = static_cast<double>(interval.denominator) / interval.numerator;
    return true;
}

bool CameraCapture::mapBuffers() {
    v4l2_requestbuffers request{.count = 4, .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
    if (!m_device.ask(VIDIOC_REQBUFS, &request))
        return false;
    for (std::uint32_t index = 0; index < request.count; ++index) {
        v4l2_buffer buffer = captureBuffer(index);
        if (!m_device.ask(VIDIOC_QUERYBUF, &buffer))
            return false;
        const std::size_t bytes = buffer.length;
        void* memory = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, m_device.descriptor(), buffer.m.offset);
        if (memory == MAP_FAILED)
            return false;
        m_buffers.push_back({{memory, [bytes](void* mapped) { ::munmap(mapped, bytes); }}, bytes});
        if (!enqueue(index))
            return false;
    }
    return true;
}

bool CameraCapture::enqueue(std::uint32_t index) const {
    v4l2_buffer buffer = captureBuffer(index);
    return m_device.ask(VIDIOC_QBUF, &buffer);
}

std::optional<std::span<const std::uint8_t>> CameraCapture::newest(std::chrono::milliseconds timeout) {
    if (m_lent && !enqueue(*std::exchange(m_lent, {})))
        return std::nullopt;
    pollfd waiting{.fd = m_device.descriptor(), .events = POLLIN};
    ::poll(&waiting, 1, static_cast<int>(timeout.count()));

    std::span<const std::uint8_t> frame;
    m_passedOver = 0;
    for (std::size_t taken = 0; taken < m_buffers.size(); ++taken) {
        v4l2_buffer buffer = captureBuffer();
        if (!m_device.ask(VIDIOC_DQBUF, &buffer)) {
            if (errno != EAGAIN && errno != EIO)
                return std::nullopt;
            break;
        }
        if (m_lent) {
            enqueue(*m_lent);
            ++m_passedOver;
        }
        m_lent = buffer.index;
        const Buffer& filled = m_buffers.at(buffer.index);
        const std::size_t bytes = (buffer.flags & V4L2_BUF_FLAG_ERROR) != 0 ? 0 : buffer.bytesused;
        frame = {static_cast<const std::uint8_t*>(filled.memory.get()), std::min(bytes, filled.bytes)};
    }
    // A device that has failed answers at once.
    if (!m_lent && waiting.revents != 0)
        std::this_thread::sleep_for(timeout / 5);
    return frame;
}

} // namespace framerace
