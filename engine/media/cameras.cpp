#include "engine/media/cameras.h"

#include "engine/media/camera_device.h"
#include "engine/model/params.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <linux/videodev2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <tuple>
#include <utility>

namespace framerace {

namespace {

constexpr int deviceNumbers = 64;
constexpr Size fullHd{1920, 1080};

/// Those that the video module converts to BGR.
constexpr std::array<std::uint32_t, 11> usableFormats{
    V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_JPEG,  V4L2_PIX_FMT_YUYV,   V4L2_PIX_FMT_UYVY,
    V4L2_PIX_FMT_NV12,  V4L2_PIX_FMT_NV21,  V4L2_PIX_FMT_YUV420, V4L2_PIX_FMT_YVU420,
    V4L2_PIX_FMT_BGR24, V4L2_PIX_FMT_RGB24, V4L2_PIX_FMT_GREY};

std::vector<Size> sizesOf(const CameraDevice& device, std::uint32_t format) {
    std::vector<Size> sizes;
    for (v4l2_frmsizeenum item{.pixel_format = format}; device.ask(VIDIOC_ENUM_FRAMESIZES, &item);
         ++item.index) {
        if (item.type == V4L2_FRMSIZE_TYPE_DISCRETE) {
            sizes.push_back({static_cast<int>(item.discrete.width), static_cast<int>(item.discrete.height)});
            continue;
        }
        for (const Size usual : {Size{640, 480}, Size{1280, 720}, fullHd, Size{3840, 2160}})
            if (std::cmp_less_equal(usual.width, item.stepwise.max_width) &&
                std::cmp_less_equal(usual.height, item.stepwise.max_height))
                sizes.push_back(usual);
        break;
    }
    return sizes;
}

double fastestRate(const CameraDevice& device, std::uint32_t format, Size size) {
    double fastest = 0;
    v4l2_frmivalenum item{.pixel_format = format,
                          .width = static_cast<std::uint32_t>(size.width),
                          .height = static_cast<std::uint32_t>(size.height)};
    for (; device.ask(VIDIOC_ENUM_FRAMEINTERVALS, &item); ++item.index) {
        const v4l2_fract interval =
            item.type == V4L2_FRMIVAL_TYPE_DISCRETE ? item.discrete : item.stepwise.min;
        if (interval.numerator != 0)
            fastest = std::max(fastest, static_cast<double>(interval.denominator) / interval.numerator);
    }
    return fastest;
}

std::vector<CameraMode> modesOf(const CameraDevice& device) {
    std::vector<CameraMode> modes;
    for (v4l2_fmtdesc item{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE}; device.ask(VIDIOC_ENUM_FMT, &item);
         ++item.index)
        if (std::ranges::count(usableFormats, item.pixelformat) > 0)
            for (const Size size : sizesOf(device, item.pixelformat))
                modes.push_back(
                    {size, fastestRate(device, item.pixelformat, size), formatName(item.pixelformat)});
    sortByPreference(modes);
    return modes;
}

/// Readable even where the device is not.
std::string nameInSysfs(int index) {
    std::ifstream file(fmt::format("/sys/class/video4linux/video{}/name", index));
    std::string name;
    return std::getline(file, name) ? name : fmt::format("Camera {}", index);
}

std::string inUseMessage(int index) {
    return fmt::format("camera {} is in use by another program", index);
}

std::string whyNotOpened(int index, int error) {
    if (error == EACCES || error == EPERM)
        return fmt::format(
            "no permission to use camera {0} (/dev/video{0}); join the group 'video' and log in again",
            index);
    if (error == EBUSY)
        return inUseMessage(index);
    return fmt::format("camera {} cannot be opened: {}", index, std::generic_category().message(error));
}

/// Nothing if there is no such device, or if it is not a camera: webcams also have a node for metadata.
std::optional<Camera> inspect(int index, bool checkUse) {
    const CameraDevice device(index);
    if (const int error = device.openError(); error == ENOENT || error == ENODEV || error == ENXIO)
        return std::nullopt;
    if (device.openError() != 0)
        return Camera{
            .index = index, .name = nameInSysfs(index), .problem = whyNotOpened(index, device.openError())};

    v4l2_capability about{};
    if (!device.ask(VIDIOC_QUERYCAP, &about))
        return std::nullopt;
    const auto abilities =
        (about.capabilities & V4L2_CAP_DEVICE_CAPS) != 0 ? about.device_caps : about.capabilities;
    // A node of a media controller, such as each of the dozens of an Intel IPU6, gives no picture by itself.
    if ((abilities & V4L2_CAP_VIDEO_CAPTURE) == 0 || (abilities & V4L2_CAP_IO_MC) != 0)
        return std::nullopt;

    const auto* card = reinterpret_cast<const char*>(about.card);
    Camera camera{
        .index = index, .name = {card, ::strnlen(card, sizeof about.card)}, .modes = modesOf(device)};
    // A device opens for many, but only one may own its buffers. Asking for none claims nothing.
    v4l2_requestbuffers none{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
    if (checkUse && !device.ask(VIDIOC_REQBUFS, &none) && errno == EBUSY)
        camera.problem = inUseMessage(index);
    return camera;
}

} // namespace

void sortByPreference(std::vector<CameraMode>& modes) {
    constexpr double smooth = 24;
    std::ranges::stable_sort(modes, std::greater(), [&](const CameraMode& mode) {
        const std::int64_t area = mode.size.area();
        return std::tuple(std::min(mode.fps, smooth), area <= fullHd.area() ? area : -area, mode.fps,
                          !mode.format.starts_with("MJPG") && mode.format != "JPEG");
    });
}

Camera probeCamera(int index) {
    const auto camera = inspect(index, true);
    if (!camera) {
        std::vector<std::string> others;
        for (const Camera& other : listCameras())
            others.push_back(fmt::format("{} ({})", cameraInput(other.index), other.name));
        throw UnavailableError(
            fmt::format("there is no camera {}; {}", index,
                        others.empty() ? "none is connected" : "connected: " + join(others, ", ")));
    }
    if (!camera->problem.empty())
        throw UnavailableError(camera->problem);
    return *camera;
}

std::vector<Camera> listCameras() {
    std::vector<Camera> cameras;
    // Use is not checked here, since the user may be this very process.
    for (int index = 0; index < deviceNumbers; ++index)
        if (auto camera = inspect(index, false))
            cameras.push_back(std::move(*camera));
    return cameras;
}

std::string describe(const CameraMode& mode) {
    const std::string rate = mode.fps > 0 ? fmt::format("{:.4g} fps, ", mode.fps) : "";
    return fmt::format("{}×{}, {}{}", mode.size.width, mode.size.height, rate, mode.format);
}

std::string cameraInput(int index, const std::optional<CameraMode>& mode) {
    if (!mode)
        return fmt::format("camera:{}", index);
    return fmt::format("camera:{}:{}@{:.4g}:{}", index, toText(mode->size), mode->fps, mode->format);
}

std::optional<CameraRequest> parseCameraInput(const std::string& input) {
    if (constexpr std::string_view node = "/dev/video"; input.starts_with(node))
        return parseCameraInput("camera:" + input.substr(node.size()));
    const auto parts = split(input, ':');
    if (parts.size() < 2 || parts[0] != "camera")
        return std::nullopt;

    const auto index = toNumber<int>(parts[1]);
    const auto sizeAndRate = split(parts.size() > 2 ? parts[2] : "", '@');
    const auto fps = sizeAndRate.size() > 1 ? toNumber<double>(sizeAndRate[1]) : 0.0;
    if (!index || *index < 0 || !fps || !(*fps >= 0) || parts.size() > 4 || sizeAndRate.size() > 2)
        throw InputError(input + ": a camera is named like camera:0 or camera:0:1920x1080@30:MJPG");
    if (parts.size() == 2)
        return CameraRequest{*index};
    return CameraRequest{*index, CameraMode{parseSize(sizeAndRate[0], input + ": the camera's size"), *fps,
                                            parts.size() > 3 ? parts[3] : ""}};
}

} // namespace framerace
