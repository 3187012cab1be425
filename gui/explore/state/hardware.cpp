#include "gui/explore/state/hardware.h"

#include "gui/explore/state/setup_model.h"

#include <QThread>

#include <utility>

namespace framerace::ui {

Hardware::Hardware(const SetupModel& model) : m_own{.threads = QThread::idealThreadCount()} {
    connect(&model, &SetupModel::changed, this, [this, &model] { follow(model.job()); });
    m_background.run(
        [](std::stop_token stop) {
            const cuda::Platform& platform = cuda::platform();
            throwIfStopped(stop);
            if (!platform.devices.empty())
                cuda::createContext(platform.devices.front().index);
            return platform;
        },
        [this](const cuda::Platform& platform) { settle(m_own, platform); },
        // The devices stay listed if the first is full or busy: a job on it says so, and another may work.
        [this](const QString&) { settle(m_own, cuda::platform()); });
}

std::string Hardware::whyOff(BackendKind kind) const {
    if (kind == BackendKind::OpenCl)
        return openCl().whyOff;
    return kind == BackendKind::Gpu ? whyOff() : "";
}

void Hardware::follow(const Job& job) {
    if (std::exchange(m_host, job.host) != job.host) {
        const Devices devices =
            m_host ? m_host->devices() : Devices(); // A job is given only a connected host.
        m_server = {.threads = devices.threads, .cpu = devices.cpu};
        settle(m_server, devices.cuda);
    }
    if (job.algorithm->has(BackendKind::OpenCl) &&
        !std::exchange((m_host ? m_server : m_own).openClSought, true))
        seekOpenCl();
}

void Hardware::seekOpenCl() {
    const auto adopt = [this, host = m_host](const opencl::Platform& platform) {
        if (!host || host == m_host)
            (host ? m_server : m_own).openCl = platform;
        Q_EMIT changed();
    };
    m_background.run([host = m_host](std::stop_token) { return host ? host->openCl() : opencl::platform(); },
                     adopt, [adopt](const QString& message) { adopt({.whyOff = message.toStdString()}); });
}

void Hardware::settle(Machine& machine, const cuda::Platform& platform) {
    machine.cuda = platform;
    machine.state = platform.devices.empty() ? GpuState::Absent : GpuState::Ready;
    Q_EMIT changed();
}

} // namespace framerace::ui
