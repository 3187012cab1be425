#include "engine/custom/stage.h"

#include "engine/custom/answers.h"

#include <fmt/format.h>

#include <cstring>

namespace framerace::custom {

Stage::Stage(ProjectPtr project, std::string file, Resources resources, bool guarded)
    : m_project(std::move(project)),
      m_file(std::move(file)),
      m_resources(std::move(resources)),
      m_guarded(guarded),
      m_processor(onGpu() ? createGpu(m_resources.gpus.front()) : createCpu()),
      m_input(*m_processor, guarded),
      m_output(*m_processor, guarded) {
    if (onGpu() && m_resources.gpus.size() > 1)
        throw UnavailableError(m_file +
                               " works on one GPU, so several can share only the frames of a stream");
}

void Stage::configure(const Params& params, const std::stop_token& stop) {
    const auto unchanged = [&](const Macro& macro) {
        return params.at(macro.name) == m_params.at(macro.name);
    };
    if (m_library == nullptr || !std::ranges::all_of(m_project->manifest.tuning, unchanged))
        m_library = &Library::load(*m_project, m_file, params, m_resources.gpus.front(), stop);
    m_params = params;
}

void Stage::arm(std::span<const std::uint8_t> input, Size size) {
    const Manifest& manifest = m_project->manifest;
    m_poison = poisonFor(manifest, m_armings++);
    m_source = input.data();
    m_size = size;
    m_input.reset(input.size(), markOf(0), markOf(0));
    m_output.reset(answerBytes(manifest, size), m_poison, m_poison);
    for (std::size_t index = 0; index < m_scratch.size(); ++index)
        m_scratch[index].reset(m_scratch[index].bytes(), m_poison, markOf(index + 1));
    if (!onGpu()) {
        m_processor->copy(m_input.data(), m_source, m_input.bytes());
    } else if (m_output.bytes() > m_downloadCapacity) {
        m_downloaded = allocateHost(m_output.bytes(), HostMemory::Pinned);
        m_downloadCapacity = m_output.bytes();
    }
    m_library->begin(m_resources); // Last, so that OpenMP's threads are still awake when the clock starts.
}

/// Code that runs past the ends of two buffers often copies one band into the other, so no two are alike.
/// Read as floats, they are large enough to spoil an answer.
std::uint8_t Stage::markOf(std::size_t buffer) const {
    constexpr std::size_t marks = 31;
    return m_poison ^ (0x81 + buffer % marks);
}

void Stage::upload() {
    if (onGpu())
        m_processor->copy(m_input.data(), m_source, m_input.bytes());
}

void Stage::call(const std::stop_token& stop) {
    Call call(*this, m_input.data(), m_output.data(), m_processor->stream());
    call.width = m_size.width;
    call.height = m_size.height;
    call.channels = m_project->manifest.input == Takes::Color ? 3 : 1;
    call.count = m_size.area();
    m_scratchUsed = 0;
    m_library->call(call, *m_processor, m_params.real(timeLimitParam), stop);
}

void Stage::download() {
    if (onGpu())
        m_processor->copy(m_downloaded.get(), m_output.data(), m_output.bytes());
}

Output Stage::rawAnswer() const {
    return custom::rawAnswer(m_project->manifest, m_size, onGpu() ? m_downloaded.get() : m_output.data());
}

std::string Stage::trespass() const {
    if (const std::string where = m_output.damage(); !where.empty())
        return fmt::format("it writes {} its output", where);
    if (const std::string where = m_input.damage(); !where.empty())
        return fmt::format("it writes {} its input", where);
    for (std::size_t index = 0; index < m_scratch.size(); ++index)
        if (const std::string where = m_scratch[index].damage(); !where.empty())
            return fmt::format("it writes {} its scratch buffer number {}", where, index + 1);
    const std::uint8_t* input = m_processor->view(m_input.data(), m_input.bytes());
    return std::memcmp(input, m_source, m_input.bytes()) == 0 ? "" : "it changes its input";
}

Traffic Stage::traffic() const {
    return onGpu() ? Traffic{m_input.bytes(), m_output.bytes()} : Traffic();
}

void* Stage::scratch(std::size_t elements, std::size_t elementBytes) {
    constexpr std::size_t mostBytes = std::size_t{1} << 46;
    constexpr std::size_t mostBuffers = 4096;
    const std::scoped_lock lock(m_scratchMutex);
    if (elements > mostBytes / elementBytes)
        throw Error(fmt::format("it asks scratch() for {} elements", static_cast<std::int64_t>(elements)));
    if (m_scratchUsed == mostBuffers)
        throw Error(
            fmt::format("it calls scratch() more than {} times; call it outside the loop", mostBuffers));
    const bool isNew = m_scratchUsed == m_scratch.size();
    BandedBuffer& buffer = isNew ? m_scratch.emplace_back(*m_processor, m_guarded) : m_scratch[m_scratchUsed];
    ++m_scratchUsed;
    if (isNew || buffer.bytes() != elements * elementBytes)
        buffer.reset(elements * elementBytes, m_poison, markOf(m_scratchUsed));
    return buffer.data();
}

template <typename T>
const T& Stage::value(const char* id, const char* type) const {
    const std::vector<ParamSpec>& listed = m_project->manifest.params;
    const T* held = std::ranges::find(listed, id, &ParamSpec::id) == listed.end()
                        ? nullptr
                        : std::get_if<T>(&m_params.at(id));
    if (held == nullptr)
        throw Error(fmt::format("{} has no parameter '{}' of the type {}", manifestName, id, type));
    return *held;
}

} // namespace framerace::custom
