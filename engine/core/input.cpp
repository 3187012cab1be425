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

bool worksOnGray(const Job& job) {
    const Algorithm& algorithm = findAlgorithm(job.algorithm);
    return algorithm.worksOnGray && algorithm.worksOnGray(job.params);
}

void requireFitting(const Frame& frame, const Job& job) {
    const InputKind kind = findAlgorithm(job.algorithm).input;
    const bool generated = frame.name == generatedInput;
    if (!frame.picture.empty()) {
        if (kind == InputKind::Table)
            throw InputError(
                fmt::format("{}: this is a picture, and {} needs a data set", frame.name, job.algorithm));
    } else if (generated && kind == InputKind::Picture) {
        throw InputError(fmt::format("{} needs a picture, and cannot generate its input", job.algorithm));
    } else if (!generated && kind != InputKind::Table) {
        throw InputError(frame.name + ": not an image or video in a known format");
    } else if (job.framing.size || job.framing.region) {
        throw InputError(frame.name + ": size and region apply to pictures only");
    }
}

Input withData(Input input, const Job& job, HostMemory memory, const std::stop_token& stop) {
    if (const auto& load = findAlgorithm(job.algorithm).loadData)
        input.data = load(input.frame.name, input.view(), job.params, memory, stop);
    return input;
}

Input framed(const Frame& frame, const Job& job, bool convertAhead) {
    check(job);
    requireFitting(frame, job);
    if (frame.picture.empty())
        return {.frame = frame};
    const Image upright = job.framing.mirror ? mirrored(frame.picture) : frame.picture;
    const bool toGray = convertAhead && upright.channels() == 3 && worksOnGray(job);

    Input input{.frame = frame};
    input.frame.picture = fitted(upright, job.framing);
    input.pixels = toGray ? fitted(grayed(upright), job.framing) : input.frame.picture;
    input.region = regionWithin(input.frame, job.framing);
    return input;
}

} // namespace

InputKey::InputKey(const Job& job, HostMemory hostMemory)
    : framing(job.framing), gray(worksOnGray(job)), memory(hostMemory) {
    const Algorithm& algorithm = findAlgorithm(job.algorithm);
    if (algorithm.loadData)
        dataFor = algorithm.id;
    for (const std::string& id : algorithm.dataParams)
        dataParams.push_back(job.params.at(id));
}

Input makeInput(const Frame& frame, const Job& job, HostMemory memory, std::stop_token stop) {
    Input input = withData(framed(frame, job, true), job, memory, stop);
    if (memory == HostMemory::Pinned && !input.data)
        input.pixels = Image::copyOf(input.pixels.view(), memory);
    return input;
}

Input makeStreamInput(const Frame& frame, const Job& job) {
    const bool resized = job.framing.size && *job.framing.size != frame.picture.size();
    return withData(framed(frame, job, resized), job, HostMemory::Pageable, {});
}

} // namespace framerace
