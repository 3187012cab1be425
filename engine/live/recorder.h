#pragma once

#include "engine/live/live_session.h"
#include "engine/run/export.h"
#include "engine/support/channel.h"

#include <thread>

namespace framerace {

/// Writes scenes to a file on a thread of its own.
class Recorder {
public:
    /// `changed` is called on the recorder's thread, with no lock held, whenever status() has changed.
    Recorder(const std::string& path, const WriterOptions& options, std::function<void()> changed);
    /// Completes the file.
    ~Recorder() { finish(); }

    /// Waits if the encoder is far behind.
    void add(std::shared_ptr<const Scene> scene) { m_scenes.push(std::move(scene)); }
    /// Returns at once; the file is complete when status() is no longer active.
    void finish() { m_scenes.close(); }
    RecordingStatus status() const;

private:
    void run(const std::string& path, const WriterOptions& options);
    void update(const std::function<void()>& change);

    std::function<void()> m_changed;
    Channel<std::shared_ptr<const Scene>> m_scenes;
    mutable std::mutex m_mutex;
    RecordingStatus m_status;
    std::jthread m_thread;
};

} // namespace framerace
