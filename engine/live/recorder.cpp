#include "engine/live/recorder.h"

namespace framerace {

namespace {
constexpr std::size_t backlog = 16;
} // namespace

Recorder::Recorder(const std::string& path, const WriterOptions& options, std::function<void()> changed)
    : m_changed(std::move(changed)),
      m_scenes(backlog),
      m_status{.active = true, .path = path},
      m_thread([this, path, options] { run(path, options); }) {}

RecordingStatus Recorder::status() const {
    const std::scoped_lock lock(m_mutex);
    return m_status;
}

void Recorder::run(const std::string& path, const WriterOptions& options) {
    std::string problem;
    try {
        const auto writer = makeWriter(path, options);
        while (const auto scene = m_scenes.pop()) {
            writer->write((*scene)->result);
            update([&] { ++m_status.frames; });
        }
        writer->finish();
    } catch (const std::exception& error) {
        problem = messageOf(error);
    }
    m_scenes.close();
    update([&] {
        m_status.active = false;
        m_status.error = problem;
    });
}

void Recorder::update(const std::function<void()>& change) {
    {
        const std::scoped_lock lock(m_mutex);
        change();
    }
    m_changed();
}

} // namespace framerace
