#include "gui/explore/state/hardware.h"

#include "gui/explore/state/setup_model.h"

#include <utility>

namespace framerace::ui {

Hardware::Hardware(const SetupModel& model) {
    connect(&model, &SetupModel::changed, this, [this, &model] {
        if (model.algorithm().has(BackendKind::OpenCl) && !std::exchange(m_openClSought, true))
            seekOpenCl();
    });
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

std::string Hardware::whyOff(BackendKind kind) const {
    if (kind == BackendKind::OpenCl)
        return m_openCl.whyOff;
    return kind == BackendKind::Gpu ? whyOff() : "";
}

void Hardware::seekOpenCl() {
    const auto adopt = [this](const opencl::Platform& platform) {
        m_openCl = platform;
        Q_EMIT changed();
    };
    m_background.run([](std::stop_token) { return opencl::platform(); }, adopt,
                     [adopt](const QString& message) { adopt({.whyOff = message.toStdString()}); });
}

void Hardware::settle(const cuda::Platform& platform) {
    m_platform = platform;
    m_state = platform.devices.empty() ? GpuState::Absent : GpuState::Ready;
    Q_EMIT changed();
}

} // namespace framerace::ui
