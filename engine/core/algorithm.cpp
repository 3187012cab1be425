#include "engine/core/algorithm.h"

#include "engine/core/text.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <fmt/core.h>

#include <algorithm>

namespace framerace {

Params Algorithm::defaults() const {
    Params values;
    for (const ParamSpec& spec : params)
        values.set(spec.id, spec.defaultValue);
    return values;
}

const ParamSpec& Algorithm::param(const std::string& paramId) const {
    const auto found = std::ranges::find(params, paramId, &ParamSpec::id);
    if (found == params.end())
        throw InputError(fmt::format("{} has no parameter '{}'; it has {}", id, paramId, joinIds(params)));
    return *found;
}

const BackendSpec& Algorithm::backend(const std::string& backendId) const {
    const auto found = std::ranges::find(backends, backendId, &BackendSpec::id);
    if (found == backends.end())
        throw InputError(fmt::format("{} has no back end '{}'; it has {}", id, backendId, joinIds(backends)));
    return *found;
}

bool Algorithm::has(BackendKind kind) const {
    return std::ranges::count(backends, kind, &BackendSpec::kind) > 0;
}

bool Algorithm::isExact() const {
    return agreement == Algorithm().agreement;
}

void Algorithm::check(const Params& values) const {
    for (const auto& entry : values.values())
        param(entry.first);
    for (const ParamSpec& spec : params)
        spec.check(values.at(spec.id));
    if (checkTogether)
        checkTogether(values);
}

std::vector<BackendSpec>
ownBackends(const std::function<std::unique_ptr<Backend>(const Execution&)>& create) {
    const auto on = [&](Target target) {
        return [create, target](const Resources& resources) {
            return create({target, resources.threads, resources.gpus});
        };
    };
    return {{"serial", BackendKind::Reference, on(Target::Serial)},
            {"cpu", BackendKind::Cpu, on(Target::Cpu)},
            {"cuda", BackendKind::Gpu, on(Target::Cuda)}};
}

std::string whyUnavailable(const BackendSpec& backend, const Params& params, const Resources& resources) {
    try {
        if (backend.kind == BackendKind::Gpu)
            for (const int index : resources.gpus)
                cuda::device(index);
        if (backend.kind == BackendKind::OpenCl)
            openClDeviceOf(resources);
    } catch (const UnavailableError& error) {
        return error.what();
    }
    return backend.whyUnsupported ? backend.whyUnsupported(params) : "";
}

} // namespace framerace
