#include "engine/core/input.h"

#include "engine/algorithms/opencv_peer.h"
#include "engine/core/catalog.h"
#include "kernels/core/error.h"

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

namespace framerace {

namespace {

Image mirrored(const Image& picture) {
    Image flipped(picture.size(), picture.channels());
    cv::flip(toMat(picture.view()), toMat(flipped), 1);
    return flipped;
}

Image grayed(const Image& picture) {
    Image gray(picture.size(), 1);
    cv::cvtColor(toMat(picture.view()), toMat(gray), cv::COLOR_BGR2GRAY);
    return gray;
}

Image fitted(const Image& picture, const Framing& framing) {
    if (!framing.size || *framing.size == picture.size())
        return picture;
    Image sized(*framing.size, picture.channels());
    if (framing.fit == Fit::Resize) {
        cv::resize(toMat(picture.view()), toMat(sized), {sized.width(), sized.height()}, 0, 0,
                   cv::INTER_LINEAR_EXACT);
        return sized;
    }
    for (int y = 0; y < sized.height(); ++y)
        for (std::size_t at = 0; at < sized.stride(); at += picture.stride())
            std::copy_n(picture.row(y % picture.height()), std::min(picture.stride(), sized.stride() - at),
                        sized.row(y) + at);
    return sized;
}

Box regionWithin(const Frame& frame, const Framing& framing) {
    const Size size = frame.picture.size();
    const Box wanted = framing.region.value_or(Box{0, 0, size.width, size.height});
    const Box inside{wanted.x, wanted.y, std::min(wanted.width, size.width - wanted.x),
                     std::min(wanted.height, size.height - wanted.y)};
    if (inside.empty())
        throw InputError(fmt::format("{}: the region at ({}, {}) lies outside the picture of {}x{}",
                                     frame.name, wanted.x, wanted.y, size.width, size.height));
    return inside;
}

Input framed(const Frame& frame, const Job& job, bool convertAhead) {
    check(job);
    const Algorithm& algorithm = findAlgorithm(job.algorithm);
    const Image upright = job.framing.mirror ? mirrored(frame.picture) : frame.picture;
    const bool toGray =
        convertAhead && upright.channels() == 3 && algorithm.worksOnGray && algorithm.worksOnGray(job.params);

    Input input{.frame = frame};
    input.frame.picture = fitted(upright, job.framing);
    input.pixels = toGray ? fitted(grayed(upright), job.framing) : input.frame.picture;
    input.region = regionWithin(input.frame, job.framing);
    return input;
}

} // namespace

Input makeInput(const Frame& frame, const Job& job, HostMemory memory) {
    Input input = framed(frame, job, true);
    if (memory == HostMemory::Pinned)
        input.pixels = Image::copyOf(input.pixels.view(), memory);
    return input;
}

Input makeStreamInput(const Frame& frame, const Job& job) {
    return framed(frame, job, job.framing.size && *job.framing.size != frame.picture.size());
}

} // namespace framerace
