#pragma once

#include "gui/background.h"
#include "gui/explore/state/setup.h"

namespace framerace::ui {

class SetupModel;

/// The devices of the machine that the job runs on. It loads this computer's GPU driver and makes the first
/// context in the background, which can take seconds. OpenCL's drivers follow once an algorithm is chosen
/// that can use them.
class Hardware : public QObject {
    Q_OBJECT
public:
    explicit Hardware(const SetupModel& model);

    GpuState state() const { return shown().state; }
    const cuda::Platform& platform() const { return shown().cuda; }
    const std::vector<cuda::DeviceInfo>& devices() const { return platform().devices; }
    const std::string& whyOff() const { return platform().whyOff; }
    /// With neither devices nor a reason until it has been looked for.
    const opencl::Platform& openCl() const { return shown().openCl; }
    /// Why a back end of this kind cannot run there, or "" if it can or that is not known yet.
    std::string whyOff(BackendKind kind) const;
    int threads() const { return shown().threads; }
    /// The server's CPU, or "" on this computer.
    const std::string& serverCpu() const { return shown().cpu; }

Q_SIGNALS:
    void changed();

private:
    struct Machine {
        GpuState state = GpuState::Starting;
        cuda::Platform cuda;
        opencl::Platform openCl;
        bool openClSought = false;
        int threads = 0;
        std::string cpu;
    };

    const Machine& shown() const { return m_host ? m_server : m_own; }
    void follow(const Job& job);
    void seekOpenCl();
    void settle(Machine& machine, const cuda::Platform& platform);

    std::shared_ptr<Host> m_host;
    Machine m_own;
    Machine m_server;
    Background m_background;
};

} // namespace framerace::ui
