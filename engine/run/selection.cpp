#include "engine/run/selection.h"

#include "engine/media/image_file.h"
#include "engine/media/picture_source.h"
#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace framerace {

std::int64_t FrameRange::countOf(std::int64_t frames) const {
    const std::int64_t end = frames > 0 ? std::min(last, frames - 1) : last;
    const std::int64_t chosen = end == endless ? most : std::clamp<std::int64_t>(end - first + 1, 0, most);
    return chosen == endless ? 0 : chosen;
}

FrameRange parseFrameRange(const std::string& text) {
    const std::size_t dots = text.find("..");
    const auto first = toNumber<std::int64_t>(text.substr(0, dots));
    if (dots == std::string::npos && first) {
        if (*first < 1)
            throw InputError(fmt::format("frames must be at least 1, not {}", *first));
        return {.most = *first};
    }
    const std::string rest = dots == std::string::npos ? "" : text.substr(dots + 2);
    const auto last = rest.empty() ? FrameRange::endless : toNumber<std::int64_t>(rest);
    if (!first || !last || *first < 0 || *last < *first)
        throw InputError(fmt::format(
            "frames must be a count, or a rising range of frame numbers such as 100..199 or 100.., not '{}'",
            text));
    return {*first, *last};
}

SourceOptions sourceOptionsFor(const Job& job, const Needs& needs) {
    const bool onGpu = hostOf(job) == nullptr && backendOf(job, false).kind == BackendKind::Gpu;
    std::error_code ignored;
    // Pinning the many large buffers of photos costs more than their faster copies save, and it would keep
    // the decoders waiting until the GPU has started.
    const bool photos = isImageName(job.input) || std::filesystem::is_directory(job.input, ignored);
    const bool changedOnHost =
        job.framing.mirror || job.framing.size || job.framing.maxSide > 0 || job.algorithm->loadData;
    return {.reading = job.reading,
            .memory = onGpu && !photos ? HostMemory::Pinned : HostMemory::Pageable,
            .readAhead = true,
            .threads = job.resources.threads,
            .grayIsEnough = !needs.pictures && worksOnGray(job),
            .gpus = onGpu || job.reading.decoder == Decoder::Gpu ? job.resources.gpus : std::vector<int>(),
            .mayStayOnGpu = onGpu && !needs.pictures && !changedOnHost,
            .host = job.host,
            .mayWithhold = !needs.pictures};
}

std::vector<std::vector<std::string>> groupInputs(const std::vector<std::string>& inputs, InputKind kind) {
    std::vector<std::vector<std::string>> groups;
    bool afterPicture = false;
    for (const std::string& input : inputs) {
        std::error_code ignored;
        const bool picture = kind != InputKind::Table && isImageName(input) &&
                             std::filesystem::is_regular_file(input, ignored);
        if (!picture || !afterPicture)
            groups.emplace_back();
        groups.back().push_back(input);
        afterPicture = picture;
    }
    return groups;
}

Selection::Selection(const std::vector<std::string>& group, Job job, const Needs& needs, std::stop_token stop)
    : m_input(group.size() == 1 ? group.front() : ""), m_range(needs.frames) {
    job.input = group.at(0);
    SourceOptions options = sourceOptionsFor(job, needs);
    options.stop = std::move(stop);
    m_source =
        group.size() == 1 ? openInput(m_input, options, job.algorithm->input) : openPictures(group, options);
}

SourceInfo Selection::info() const {
    SourceInfo info = m_source->info();
    if (!m_input.empty())
        info.frames = m_range.countOf(info.frames);
    return info;
}

std::optional<Frame> Selection::nextOfFiles(const std::stop_token& stop) {
    while (true) {
        auto frame = m_ahead ? std::exchange(m_ahead, std::nullopt) : m_source->read(stop);
        if (!m_passedOver.empty() && (!frame || frame->page.value_or(0) == 0)) {
            m_ahead = std::move(frame);
            throw InputError(
                fmt::format("{}: there is no frame {}", std::exchange(m_passedOver, {}), m_range.first));
        }
        if (!frame)
            return std::nullopt;
        frame->index = frame->page.value_or(0);
        if (!frame->page)
            frame->seconds = 0;
        m_passedOver = frame->index < m_range.first ? frame->name : "";
        if (frame->index >= m_range.first && frame->index <= m_range.last && frame->index < m_range.most)
            return frame;
    }
}

std::optional<Frame> Selection::nextOfInput(const std::stop_token& stop) {
    if (m_ended)
        return std::nullopt;
    if (!std::exchange(m_begun, true) && m_range.first > 0)
        m_source->seek(m_range.first, stop);
    auto frame = m_source->read(stop);
    while (frame && frame->index < m_range.first)
        frame = m_source->read(stop);
    m_ended = !frame || frame->index >= m_range.last || m_given + 1 == m_range.most;
    if (!frame && m_given == 0 && m_range.first > 0)
        throw InputError(fmt::format("{}: there is no frame {}", m_input, m_range.first));
    ++m_given;
    return frame && frame->index <= m_range.last ? frame : std::nullopt;
}

std::optional<Frame> Selection::read(std::stop_token stop) {
    if (m_peeked)
        return std::exchange(m_peeked, std::nullopt);
    return m_input.empty() ? nextOfFiles(stop) : nextOfInput(stop);
}

void Selection::seek(std::int64_t index, std::stop_token stop) {
    m_peeked.reset();
    m_source->seek(std::max(index, m_range.first), std::move(stop));
    m_begun = true;
    m_ended = false;
}

const Frame* Selection::peek(const std::stop_token& stop) {
    m_peeked = read(stop);
    return m_peeked ? &*m_peeked : nullptr;
}

} // namespace framerace
