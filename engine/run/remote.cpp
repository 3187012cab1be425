#include "engine/run/remote.h"

#include "engine/support/host.h"
#include "kernels/core/thread_pool.h"

namespace framerace {

Remote& holderOf(const std::string& name, const std::shared_ptr<Host>& host) {
    auto* remote = dynamic_cast<Remote*>(host.get());
    if (remote == nullptr)
        throw ParamError(Message::of(
            {name + ": this names a file on a server, so the job has to run there; see ", ParamRef{"on"}}));
    return *remote;
}

Devices devicesOf(Host* host) {
    return host != nullptr ? host->devices() : Devices{cpuName(), availableThreads(), cuda::platform()};
}

} // namespace framerace
