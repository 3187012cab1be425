#include "engine/model/job.h"

#include "engine/support/text.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace framerace {

namespace {

constexpr std::size_t maxGpuWorkers = 64;

/// In the order of Decoder.
constexpr std::array decoderNames{"auto", "cpu", "gpu"};

void check(const Framing& framing) {
    if (framing.size && (framing.size->empty() || framing.size->area() > maxPixels))
        throw InputError(fmt::format("size must be from 1x1 to {} in all, not {}",
                                     counted(maxPixels, "pixel", "pixels"), toText(*framing.size)));
    if (framing.maxSide < 0)
        throw InputError(fmt::format("max-side must be 0 (no limit) or more, not {}", framing.maxSide));
    if (framing.region && (framing.region->empty() || framing.region->x < 0 || framing.region->y < 0))
        throw InputError("region must have a corner at or after 0,0 and a size of at least 1x1");
}

void check(const Resources& resources) {
    if (resources.threads < 0 || resources.threads > maxThreads)
        throw InputError(
            fmt::format("threads must be from 0 (every core) to {}, not {}", maxThreads, resources.threads));
    if (resources.gpus.empty() || resources.gpus.size() > maxGpuWorkers ||
        std::ranges::min(resources.gpus) < 0)
        throw InputError(fmt::format("gpus must list 1 to {} device numbers, none negative", maxGpuWorkers));
    if (resources.openClDevice < 0)
        throw InputError(
            fmt::format("opencl-device must be a device number, not {}", resources.openClDevice));
}

void appendParam(std::vector<std::string>& words, const std::string& id, const ParamValue& value) {
    const std::string flag = "--" + id;
    if (const auto* on = std::get_if<bool>(&value)) {
        words.push_back(*on ? flag : flag + "=false");
    } else if (const auto* files = std::get_if<std::vector<std::string>>(&value)) {
        for (const std::string& file : *files)
            words.insert(words.end(), {flag, file});
    } else {
        words.insert(words.end(), {flag, toText(value)});
    }
}

std::string quoted(const std::string& word) {
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    if (!word.empty() && word.find_first_not_of(plain) == std::string::npos)
        return word;
    return '\'' + join(split(word, '\''), "'\\''") + '\'';
}

} // namespace

Size Framing::sizeFor(Size decoded) const {
    const std::int64_t longest = std::max(decoded.width, decoded.height);
    if (size || maxSide <= 0 || longest <= maxSide)
        return size.value_or(decoded);
    const auto shrunk = [&](std::int64_t side) {
        return std::max(static_cast<int>((side * maxSide + longest / 2) / longest), 1);
    };
    return {shrunk(decoded.width), shrunk(decoded.height)};
}

Job defaultJob(const AlgorithmPtr& algorithm) {
    return {.algorithm = algorithm, .params = algorithm->defaults(), .input = algorithm->sample};
}

void check(const Job& job) {
    const Algorithm& algorithm = *job.algorithm;
    algorithm.check(job.params);
    if (job.backend != "auto")
        algorithm.backend(job.backend);
    check(job.framing);
    check(job.resources);
}

bool worksOnGray(const Job& job) {
    return job.algorithm->worksOnGray && job.algorithm->worksOnGray(job.params);
}

std::vector<std::string> filesOf(const Job& job) {
    std::vector<std::string> files{job.input};
    for (const ParamSpec& spec : job.algorithm->params) {
        if (spec.type() == ParamType::Files)
            std::ranges::copy(job.params.files(spec.id), std::back_inserter(files));
        else if (spec.type() == ParamType::File && !job.params.text(spec.id).empty())
            files.push_back(job.params.text(spec.id));
    }
    return files;
}

std::vector<std::string> toFlags(const Job& job) {
    std::vector<std::string> words;
    for (const ParamSpec& spec : job.algorithm->params)
        if (const ParamValue& value = job.params.at(spec.id); value != spec.defaultValue)
            appendParam(words, spec.id, value);
    if (job.reading.recursive)
        words.emplace_back("--recursive");
    if (job.reading.range) // It may start with a minus sign.
        words.push_back("--range=" + toText(*job.reading.range));
    if (job.reading.decoder != Decoder::Auto)
        words.insert(words.end(), {"--decode", toText(job.reading.decoder)});
    if (job.framing.mirror)
        words.emplace_back("--mirror");
    if (job.framing.size)
        appendParam(words, "size", *job.framing.size);
    if (job.framing.maxSide > 0)
        appendParam(words, "max-side", job.framing.maxSide);
    if (job.framing.fit == Fit::Tile)
        words.insert(words.end(), {"--fit", "tile"});
    if (const auto& box = job.framing.region)
        words.insert(words.end(),
                     {"--region", fmt::format("{},{},{},{}", box->x, box->y, box->width, box->height)});
    if (job.host && !job.host->route().on.empty())
        appendParam(words, "on", job.host->route().on);
    if (job.host && !job.host->route().via.empty())
        appendParam(words, "via", job.host->route().via);
    if (job.backend != "auto")
        words.insert(words.end(), {"--backend", job.backend});
    if (job.resources.gpus != Resources().gpus)
        words.insert(words.end(), {"--gpus", fmt::format("{}", fmt::join(job.resources.gpus, ","))});
    if (job.resources.openClDevice != 0)
        appendParam(words, "opencl-device", job.resources.openClDevice);
    if (job.resources.threads != 0)
        appendParam(words, "threads", job.resources.threads);
    return words;
}

std::string asOperand(const std::string& name) {
    return name.starts_with('-') ? "./" + name : name;
}

std::string shellLine(const std::vector<std::string>& words) {
    std::vector<std::string> safe(words.size());
    std::ranges::transform(words, safe.begin(), quoted);
    return join(safe, " ");
}

std::string toCommandLine(const Job& job) {
    std::vector<std::string> words{"framerace", "run", job.algorithm->id, asOperand(job.input)};
    std::ranges::move(toFlags(job), std::back_inserter(words));
    if (job.steadying.merge)
        words.emplace_back("--merge");
    if (job.steadying.track)
        words.emplace_back("--track");
    return shellLine(words);
}

std::vector<int> allGpusOf(const cuda::Platform& platform) {
    if (platform.devices.empty())
        throw UnavailableError("CUDA is off: " + platform.whyOff);
    std::vector<int> set(platform.devices.size());
    std::ranges::transform(platform.devices, set.begin(), &cuda::DeviceInfo::index);
    return set;
}

std::vector<int> parseGpuSet(const std::string& text) {
    if (text == "all")
        return allGpusOf(cuda::platform());
    std::vector<int> set;
    for (const std::string& part : split(text, ',')) {
        const auto index = toNumber<int>(part);
        if (!index || *index < 0)
            throw InputError(fmt::format("gpus must be 'all' or device numbers such as 0,1, not '{}'", text));
        set.push_back(*index);
    }
    return set;
}

Decoder parseDecoder(const std::string& text) {
    const auto* found = std::find(decoderNames.begin(), decoderNames.end(), text);
    if (found == decoderNames.end())
        throw InputError(fmt::format("decode must be auto, cpu or gpu, not '{}'", text));
    return static_cast<Decoder>(found - decoderNames.begin());
}

std::string toText(Decoder decoder) {
    return decoderNames.at(static_cast<std::size_t>(decoder));
}

SampleRange parseRange(const std::string& text) {
    const std::size_t dots = text.find("..");
    const auto low = toNumber<double>(std::string_view(text).substr(0, dots));
    const auto high =
        dots == std::string::npos ? std::nullopt : toNumber<double>(std::string_view(text).substr(dots + 2));
    if (!low || !high || !std::isfinite(*high - *low) || *low >= *high)
        throw InputError(
            fmt::format("range must be LOW..HIGH with LOW below HIGH, such as 0..4095, not '{}'", text));
    return {*low, *high};
}

std::string toText(const SampleRange& range) {
    return fmt::format("{}..{}", range.low, range.high);
}

Fit parseFit(const std::string& text) {
    if (text != "resize" && text != "tile")
        throw InputError(fmt::format("fit must be resize or tile, not '{}'", text));
    return text == "tile" ? Fit::Tile : Fit::Resize;
}

} // namespace framerace
