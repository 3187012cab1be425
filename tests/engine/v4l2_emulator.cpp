// A webcam behind the V4L2 system calls, so that the real camera code runs in tests.
// Link or preload it, and point V4L2_EMULATOR_DIR at a folder. A file videoN in it is /dev/videoN, and holds
// the device's state: "camera", "metadata", "controller", "denied", "busy", "no bandwidth" or "stalled".
// Deleting the file unplugs it. MJPG frames are the folder's frame.jpg, YUYV frames are flat gray, and the
// unlisted NV12 and NV21 frames are flat red.

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdarg>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

template <typename Function>
Function* real(const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

std::string readControlFile(const std::string& name) {
    std::ifstream file(std::string(std::getenv("V4L2_EMULATOR_DIR")) + "/" + name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

struct Mode {
    std::uint32_t format, width, height, fps;
};

/// Like a USB 2 webcam, which has no bandwidth for raw 1080p.
constexpr std::array modes{Mode{V4L2_PIX_FMT_YUYV, 640, 480, 30}, Mode{V4L2_PIX_FMT_YUYV, 1920, 1080, 6},
                           Mode{V4L2_PIX_FMT_MJPEG, 1920, 1080, 30}, Mode{V4L2_PIX_FMT_NV12, 320, 240, 30},
                           Mode{V4L2_PIX_FMT_NV21, 320, 240, 30}};
constexpr std::uint32_t bufferBytes = 4 << 20;

/// One open descriptor, which is a memfd that holds the buffers, so mmap() needs no emulation.
class Device {
public:
    Device(int descriptor, std::string node) : m_descriptor(descriptor), m_node(std::move(node)) {}

    bool gone() const { return readControlFile(m_node).empty(); }

    bool frameWaiting() {
        const bool stalled = readControlFile(m_node) == "stalled";
        for (; m_streaming && m_nextFrame <= Clock::now(); m_nextFrame += 1000000us / m_mode.fps) {
            if (!m_queued.empty() && !stalled) {
                m_filled.push_back(m_queued.front());
                m_queued.pop_front();
            }
        }
        return !m_filled.empty();
    }

    /// Returns 0 or an errno.
    int control(std::uint32_t request, void* argument) {
        const std::string state = readControlFile(m_node);
        if (state.empty())
            return ENODEV;
        if (state == "busy" && (request == VIDIOC_S_FMT || request == VIDIOC_REQBUFS))
            return EBUSY;
        switch (request) {
        case VIDIOC_QUERYCAP:
            return describe(*static_cast<v4l2_capability*>(argument), state);
        case VIDIOC_ENUM_FMT:
            return list(*static_cast<v4l2_fmtdesc*>(argument));
        case VIDIOC_ENUM_FRAMESIZES:
            return list(*static_cast<v4l2_frmsizeenum*>(argument));
        case VIDIOC_ENUM_FRAMEINTERVALS:
            return list(*static_cast<v4l2_frmivalenum*>(argument));
        case VIDIOC_S_FMT:
            choose(static_cast<v4l2_format*>(argument)->fmt.pix);
            [[fallthrough]];
        case VIDIOC_G_FMT:
            static_cast<v4l2_format*>(argument)->fmt.pix = {m_mode.width,    m_mode.height,    m_mode.format,
                                                            V4L2_FIELD_NONE, m_mode.width * 2, rawBytes()};
            return 0;
        case VIDIOC_G_PARM:
        case VIDIOC_S_PARM:
            static_cast<v4l2_streamparm*>(argument)->parm.capture.timeperframe = {1, m_mode.fps};
            return 0;
        case VIDIOC_REQBUFS:
            return ::ftruncate(m_descriptor,
                               static_cast<v4l2_requestbuffers*>(argument)->count * bufferBytes);
        case VIDIOC_QUERYBUF:
            return locate(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_QBUF:
            m_queued.push_back(static_cast<v4l2_buffer*>(argument)->index);
            return 0;
        case VIDIOC_DQBUF:
            return dequeue(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_STREAMON:
            if (state == "no bandwidth")
                return ENOSPC;
            m_streaming = true;
            m_nextFrame = Clock::now();
            return 0;
        case VIDIOC_STREAMOFF:
            m_streaming = false;
            m_queued.clear();
            m_filled.clear();
            return 0;
        default:
            return ENOTTY;
        }
    }

private:
    std::uint32_t rawBytes() const { return m_mode.width * m_mode.height * 2; }

    std::string frameBytes() const {
        if (m_mode.format == V4L2_PIX_FMT_MJPEG)
            return readControlFile("frame.jpg");
        std::string frame(rawBytes(), m_mode.format == V4L2_PIX_FMT_YUYV ? '\x80' : '\x51');
        // The rows of these planes are twice as long as they need to be.
        while (m_mode.format != V4L2_PIX_FMT_YUYV && frame.size() < rawBytes() * 3 / 2)
            frame += m_mode.format == V4L2_PIX_FMT_NV12 ? "\x5A\xF0" : "\xF0\x5A";
        return frame;
    }

    static int describe(v4l2_capability& about, const std::string& state) {
        about = {.card = "Emulated Webcam",
                 .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING |
                                 V4L2_CAP_DEVICE_CAPS,
                 .device_caps = V4L2_CAP_STREAMING};
        about.device_caps |= state == "metadata" ? V4L2_CAP_META_CAPTURE : V4L2_CAP_VIDEO_CAPTURE;
        about.device_caps |= state == "controller" ? V4L2_CAP_IO_MC : 0;
        return 0;
    }

    static int list(v4l2_fmtdesc& item) {
        item.pixelformat = item.index == 0 ? V4L2_PIX_FMT_YUYV : V4L2_PIX_FMT_MJPEG;
        return item.index < 2 ? 0 : EINVAL;
    }

    static int list(v4l2_frmsizeenum& item) {
        std::uint32_t index = 0;
        for (const Mode& mode : modes) {
            if (mode.format == item.pixel_format && index++ == item.index) {
                item.type = V4L2_FRMSIZE_TYPE_DISCRETE;
                item.discrete = {mode.width, mode.height};
                return 0;
            }
        }
        return EINVAL;
    }

    static int list(v4l2_frmivalenum& item) {
        for (const Mode& mode : modes) {
            if (item.index == 0 && mode.format == item.pixel_format && mode.width == item.width) {
                item.type = V4L2_FRMIVAL_TYPE_DISCRETE;
                item.discrete = {1, mode.fps};
                return 0;
            }
        }
        return EINVAL;
    }

    void choose(const v4l2_pix_format& wanted) {
        m_mode = std::ranges::min(modes, {}, [&](const Mode& mode) {
            return std::pair(mode.format != wanted.pixelformat,
                             std::abs(static_cast<int>(mode.width - wanted.width)));
        });
    }

    static int locate(v4l2_buffer& buffer) {
        buffer.length = bufferBytes;
        buffer.m.offset = buffer.index * bufferBytes;
        return 0;
    }

    int dequeue(v4l2_buffer& buffer) {
        if (!frameWaiting())
            return EAGAIN;
        buffer.index = m_filled.front();
        m_filled.pop_front();
        locate(buffer);
        const std::string frame = frameBytes();
        buffer.bytesused = frame.size();
        return ::pwrite(m_descriptor, frame.data(), frame.size(), buffer.m.offset) < 0 ? EIO : 0;
    }

    int m_descriptor;
    std::string m_node;
    Mode m_mode = modes.front();
    bool m_streaming = false;
    Clock::time_point m_nextFrame;
    std::deque<std::uint32_t> m_queued;
    std::deque<std::uint32_t> m_filled;
};

/// Never destroyed, since descriptors are closed until the process ends.
struct Registry {
    std::mutex mutex;
    std::map<int, std::shared_ptr<Device>> devices;

    static Registry& get() {
        static auto* registry = new Registry;
        return *registry;
    }
};

std::shared_ptr<Device> deviceOf(int descriptor) {
    Registry& registry = Registry::get();
    const std::scoped_lock lock(registry.mutex);
    const auto found = registry.devices.find(descriptor);
    return found == registry.devices.end() ? nullptr : found->second;
}

int failWith(int code) {
    errno = code;
    return -1;
}

int openDevice(const std::string& node) {
    const std::string state = readControlFile(node);
    if (state.empty() || state == "denied")
        return failWith(state.empty() ? ENOENT : EACCES);
    const int descriptor = ::memfd_create("v4l2", MFD_CLOEXEC);
    const std::scoped_lock lock(Registry::get().mutex);
    Registry::get().devices[descriptor] = std::make_shared<Device>(descriptor, node);
    return descriptor;
}

/// The poll() events, or 0 after the timeout.
short awaitFrame(Device& device, Clock::duration timeout) {
    for (const auto deadline = Clock::now() + timeout;; std::this_thread::sleep_for(1ms)) {
        if (device.gone())
            return POLLERR | POLLHUP;
        if (device.frameWaiting())
            return POLLIN | POLLRDNORM;
        if (Clock::now() >= deadline)
            return 0;
    }
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
    if (std::getenv("V4L2_EMULATOR_DIR") != nullptr && std::string_view(path).starts_with("/dev/video"))
        return openDevice(path + std::strlen("/dev/"));
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & (O_CREAT | O_TMPFILE)) != 0 ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return real<int(const char*, int, ...)>("open")(path, flags, mode);
}

int close(int descriptor) {
    {
        const std::scoped_lock lock(Registry::get().mutex);
        Registry::get().devices.erase(descriptor);
    }
    return real<int(int)>("close")(descriptor);
}

int ioctl(int descriptor, unsigned long request, ...) noexcept {
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    if (const auto device = deviceOf(descriptor)) {
        const int error = device->control(request, argument);
        return error == 0 ? 0 : failWith(error);
    }
    return real<int(int, unsigned long, ...)>("ioctl")(descriptor, request, argument);
}

#ifndef __clang__ // glibc declares the array write-only, so GCC takes reading it for a mistake.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
int poll(pollfd* requests, nfds_t count, int milliseconds) {
    if (const auto device = count == 1 ? deviceOf(requests->fd) : nullptr) {
        requests->revents = awaitFrame(*device, milliseconds * 1ms);
        return requests->revents != 0 ? 1 : 0;
    }
    return real<int(pollfd*, nfds_t, int)>("poll")(requests, count, milliseconds);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
