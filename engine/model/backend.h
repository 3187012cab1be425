#pragma once

#include "engine/model/operand.h"
#include "engine/model/output.h"
#include "engine/model/params.h"
#include "kernels/core/phases.h"
#include "kernels/opencl/devices.h"

#include <functional>
#include <memory>
#include <stop_token>

namespace framerace {

/// How a caller follows work that may take long, and ends it.
struct Control {
    std::stop_token stop;
    /// For work of seconds, such as training: takes the share that is done, from any thread. May be unset.
    std::function<void(double)> progress;
};

/// How far Backend::audit() goes.
enum class Audit {
    Quick, ///< A large input is not given to the reference unless something looks wrong.
    Thorough,
};

/// One implementation of an algorithm, with buffers that it reuses from call to call.
class Backend : public Phases {
public:
    /// Loads models and allocates; cheap when only the pixels changed. The pixels stay valid and unchanged
    /// until the next prepare().
    virtual void prepare(const Operand& operand, const Params& params, const Control& control) = 0;

    /// A copy of the result of the last download() or process(). Not part of any timing.
    virtual Output output() const = 0;

    // A user's code is not trusted, and only its back ends have the three below. None is part of any timing.

    /// Comes before a call whose time counts and whose answer does not. It wipes the last answer and changes
    /// the input slightly, so that nothing can be left over. prepare() and audit() undo that.
    virtual void renew() {}
    /// Makes further calls, also on another input, to bring flaws to light. Needs a call since prepare().
    virtual void audit(Audit /*depth*/, const std::stop_token& /*stop*/) {}
    /// What the calls on this input have done wrong, such as "it changes its input"; or "".
    virtual std::string flaw() { return {}; }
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
    /// Why it cannot work on this operand, or "" if it can. Unset if it takes all.
    std::function<std::string(const Operand&)> whyRefused;
    /// True if it is sure to lose against the CPU on this operand, so that "auto" passes it over. May be
    /// unset.
    std::function<bool(const Operand&)> isSlowOn;

    std::string objectionTo(const Params& params) const {
        return whyUnsupported ? whyUnsupported(params) : "";
    }
    std::string refusalOf(const Operand& operand) const { return whyRefused ? whyRefused(operand) : ""; }
};

/// The specs of `serial`, `cpu` and `cuda`, for a Backend that wraps a class of the kernels library.
std::vector<BackendSpec> ownBackends(const std::function<std::unique_ptr<Backend>(const Execution&)>& create);

/// Why the back end cannot run here with these parameters, or "" if it can. May load the GPU driver.
std::string whyUnavailable(const BackendSpec& backend, const Params& params, const Resources& resources);

} // namespace framerace
