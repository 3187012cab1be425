#pragma once

#include "gui/background.h"
#include "gui/explore/setup.h"
#include "kernels/cuda/devices.h"

namespace framerace::ui {

/// Loads the GPU driver and makes the first context in the background, which can take seconds.
class Hardware : public QObject {
    Q_OBJECT
public:
    Hardware();

    GpuState state() const { return m_state; }
    const std::vector<cuda::DeviceInfo>& devices() const { return m_platform.devices; }
    const std::string& whyOff() const { return m_platform.whyOff; }

Q_SIGNALS:
    void changed();

private:
    void settle(const cuda::Platform& platform);

    GpuState m_state = GpuState::Starting;
    cuda::Platform m_platform;
    Background m_background;
};

} // namespace framerace::ui
