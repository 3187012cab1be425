#include "gui/explore/hardware.h"

namespace framerace::ui {

Hardware::Hardware() {
    m_background.run(
        [](std::stop_token stop) {
            const cuda::Platform& platform = cuda::platform();
            throwIfStopped(stop);
            if (!platform.devices.empty())
                cuda::createContext(platform.devices.front().index);
            return platform;
        },
        [this](const cuda::Platform& platform) { settle(platform); },
        // The devices stay listed if the first is full or busy: a job on it says so, and another may work.
        [this](const QString&) { settle(cuda::platform()); });
}

void Hardware::settle(const cuda::Platform& platform) {
    m_platform = platform;
    m_state = platform.devices.empty() ? GpuState::Absent : GpuState::Ready;
    Q_EMIT changed();
}

} // namespace framerace::ui
