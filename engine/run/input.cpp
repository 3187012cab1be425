#include "engine/run/input.h"

#include "engine/media/source.h"
#include "engine/run/remote.h"
#include "engine/support/match.h"
#include "engine/support/opencv.h"
#include "kernels/core/error.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

namespace framerace {

namespace {

Image mirrored(const Image& picture) {
    Image flipped(picture.size(), picture.channels());
    cv::flip(toMat(picture.view()), toMat(flipped), 1);
    return flipped;
}

bool resizes(const Framing& framing, const Image& picture) {
    return framing.sizeFor(picture.size()) != picture.size();
}

Image fitted(const Image& picture, const Framing& framing) {
    if (!resizes(framing, picture))
        return picture;
    Image sized(framing.sizeFor(picture.size()), picture.channels());
    if (framing.fit == Fit::Resize || !framing.size) {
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
    const Size size = frame.picture().size();
    const Box wanted = framing.region.value_or(Box{0, 0, size.width, size.height});
    const Box inside{wanted.x, wanted.y, std::min(wanted.width, size.width - wanted.x),
                     std::min(wanted.height, size.height - wanted.y)};
    if (inside.empty())
        throw InputError(fmt::format("{}: the region at ({}, {}) lies outside the picture of {}x{}",
                                     frame.name, wanted.x, wanted.y, size.width, size.height));
    return inside;
}

void requireFitting(const Frame& frame, const Job& job) {
    const InputKind kind = job.algorithm->input;
    const std::string& id = job.algorithm->id;
    match(
        frame.content,
        [&](const Image&) {
            if (kind == InputKind::Table)
                throw InputError(
                    fmt::format("{}: this is a picture, and {} needs a data set", frame.name, id));
        },
        [&](const DataFile&) {
            if (kind != InputKind::Table)
                throwNotMedia(frame.name);
        },
        [&](const Generated&) {
            if (kind == InputKind::Picture)
                throw InputError(fmt::format("{} needs a picture, and cannot generate its input", id));
        });
    if (!frame.hasPicture() && (job.framing.size || job.framing.maxSide > 0 || job.framing.region))
        throw InputError(frame.name + ": size and region apply to pictures only");
}

Input withData(Input input, const Job& job, DataRequest request) {
    if (!job.algorithm->loadData)
        return input;
    input.trainingOnly = request.trainingOnly;
    const std::vector<std::string> files = filesOf(job);
    const auto remote = std::ranges::find_if(files.begin() + 1, files.end(), isRemoteName);
    if (job.algorithm->input == InputKind::Table && (input.frame.withheld || remote != files.end())) {
        const std::string& name = input.frame.withheld ? input.frame.name : *remote;
        input.data = holderOf(name, job.host).loadData(job, input, request.stop);
        return input;
    }
    request.image = input.view();
    if (const auto* file = std::get_if<DataFile>(&input.frame.content))
        request.file = *file;
    input.data = job.algorithm->loadData(request, job.params);
    return input;
}

Input framed(const Frame& frame, const Job& job, bool convertAhead) {
    check(job);
    requireFitting(frame, job);
    if (!frame.hasPicture())
        return {.frame = frame};
    const bool toGray = convertAhead && frame.picture().channels() == 3 && worksOnGray(job);
    const bool neededOnHost = toGray || job.framing.mirror || job.framing.size ||
                              resizes(job.framing, frame.picture()) || job.algorithm->loadData;
    const Image picture = neededOnHost ? frame.picture().onHost() : frame.picture();
    const Image upright = job.framing.mirror ? mirrored(picture) : picture;

    Input input{.frame = frame, .decoded = picture.size()};
    input.frame.content = fitted(upright, job.framing);
    input.pixels = toGray ? fitted(grayOf(upright), job.framing) : input.frame.picture();
    input.region = regionWithin(input.frame, job.framing);
    return input;
}

} // namespace

InputKey::InputKey(const Job& job, HostMemory hostMemory)
    : framing(job.framing), gray(worksOnGray(job)), memory(hostMemory) {
    const Algorithm& algorithm = *job.algorithm;
    if (algorithm.loadData)
        dataFor = job.algorithm;
    for (const std::string& id : algorithm.dataParams)
        dataParams.push_back(job.params.at(id));
}

Image grayOf(const Image& picture) {
    if (picture.channels() == 1)
        return picture;
    Image gray(picture.size(), 1);
    cv::cvtColor(toMat(picture.view()), toMat(gray), cv::COLOR_BGR2GRAY);
    return gray;
}

Input makeInput(const Frame& frame, const Job& job, HostMemory memory, std::stop_token stop) {
    Input input = withData(framed(frame, job, true), job, {.memory = memory, .stop = std::move(stop)});
    if (memory == HostMemory::Pinned && !input.data && input.pixels.gpu() == noGpu)
        input.pixels = Image::copyOf(input.pixels.view(), memory);
    return input;
}

Input makeStreamInput(const Frame& frame, const Job& job) {
    return withData(framed(frame, job, resizes(job.framing, frame.picture())), job, {});
}

Input makeTrainingInput(const Frame& frame, const Job& job, std::stop_token stop) {
    return withData(framed(frame, job, true), job, {.trainingOnly = true, .stop = std::move(stop)});
}

} // namespace framerace
