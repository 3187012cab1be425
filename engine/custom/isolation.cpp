#include "engine/custom/isolation.h"

#include "engine/custom/folder.h"
#include "engine/custom/supervisor.h"
#include "engine/custom/workshop/host_tools.h"
#include "engine/worker/client/worker.h"

namespace framerace::custom {

std::shared_ptr<Host> isolationFor(const std::string& id) {
    static std::mutex mutex;
    static std::map<std::string, std::weak_ptr<Host>> workers;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<Host> host = workers[id].lock();
    if (!host)
        workers[id] = host = worker::Worker::isolated();
    return host;
}

void addServices(worker::Services& services, bool isolated) {
    if (isolated)
        superviseThisProcess();
    services.open = [](const std::string& id, const std::string& folder, bool here) {
        return openSources(id, readSources(folder), here ? Place::ThisWorker : Place::Worker);
    };
    services.handlers["build"] = serveBuild;
    addToolServices(services);
}

} // namespace framerace::custom
