#pragma once

#include "engine/core/data.h"
#include "engine/core/output.h"
#include "engine/core/params.h"
#include "kernels/core/execution.h"
#include "kernels/opencl/devices.h"

#include <functional>
#include <memory>
#include <stop_token>

namespace framerace {

/// One implementation of an algorithm, with buffers that it reuses from call to call. Used by one thread at a
/// time. Every call returns only when its work is complete, on the device too, so a host clock times it.
/// After any exception, prepare() makes it usable again.
class Backend {
public:
    virtual ~Backend() = default;

    /// Loads models and allocates; cheap when only the pixels changed. `operand` stays valid and unchanged
    /// until the next prepare().
    virtual void prepare(const Operand& operand, const Params& params) = 0;

    virtual void upload() {}
    /// May be repeated after one upload(); does the whole work each time.
    virtual void compute(std::stop_token stop) = 0;
    virtual void download() {}

    /// From host memory to host memory by the fastest route, which may overlap the three phases.
    virtual void process(std::stop_token stop) {
        upload();
        compute(stop);
        download();
    }

    /// A copy of the result of the last download() or process(). Not part of any timing.
    virtual Output output() const = 0;

    /// What the last run copied over the bus.
    virtual Traffic traffic() const { return {}; }
};

/// What a back end may use.
struct Resources {
    int threads = 0;          ///< 0 is every core.
    std::vector<int> gpus{0}; ///< CUDA's.
    int openClDevice = 0;

    bool operator==(const Resources&) const = default;
};

enum class BackendKind {
    Reference, ///< `serial`
    Cpu,       ///< `cpu`
    Peer,      ///< Another library on the CPU, such as `opencv`.
    Gpu,       ///< `cuda`
    OpenCl,    ///< `opencl`, whose device may be a GPU or the CPU.
};

/// True if it copies to a device of its own, so that upload, compute and download are timed apart.
constexpr bool hasPhases(BackendKind kind) {
    return kind == BackendKind::Gpu || kind == BackendKind::OpenCl;
}

/// Throws UnavailableError if there is no such device. May load the drivers.
inline const opencl::DeviceInfo& openClDeviceOf(const Resources& resources) {
    return opencl::device(resources.openClDevice);
}

struct BackendSpec {
    std::string id;
    BackendKind kind = BackendKind::Reference;
    std::function<std::unique_ptr<Backend>(const Resources&)> create;
    /// Why it cannot run with these parameters, or "" if it can. Unset if it always can.
    std::function<std::string(const Params&)> whyUnsupported;
};

/// The specs of `serial`, `cpu` and `cuda`, for a Backend that wraps a class of the kernels library.
std::vector<BackendSpec> ownBackends(const std::function<std::unique_ptr<Backend>(const Execution&)>& create);

/// Why the back end cannot run here with these parameters, or "" if it can. May load the GPU driver.
std::string whyUnavailable(const BackendSpec& backend, const Params& params, const Resources& resources);

} // namespace framerace
