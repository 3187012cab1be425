#pragma once

#include "gui/background.h"
#include "gui/explore/state/setup.h"
#include "kernels/cuda/devices.h"

namespace framerace::ui {

class SetupModel;

/// Loads the GPU driver and makes the first context in the background, which can take seconds. OpenCL's
/// drivers follow once an algorithm is chosen that can use them.
class Hardware : public QObject {
    Q_OBJECT
public:
    explicit Hardware(const SetupModel& model);

    GpuState state() const { return m_state; }
    const std::vector<cuda::DeviceInfo>& devices() const { return m_platform.devices; }
    const std::string& whyOff() const { return m_platform.whyOff; }
    /// With neither devices nor a reason until it has been looked for.
    const opencl::Platform& openCl() const { return m_openCl; }
    /// Why a back end of this kind cannot run here, or "" if it can or that is not known yet.
    std::string whyOff(BackendKind kind) const;

Q_SIGNALS:
    void changed();

private:
    void seekOpenCl();
    void settle(const cuda::Platform& platform);

    GpuState m_state = GpuState::Starting;
    cuda::Platform m_platform;
    opencl::Platform m_openCl;
    bool m_openClSought = false;
    Background m_background;
};

} // namespace framerace::ui
