#include "engine/model/algorithm.h"

#include "engine/support/text.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <fmt/format.h>

#include <algorithm>

namespace framerace {

namespace {

template <typename Item, typename Key>
const Item* findBy(const std::vector<Item>& items, const Key& key, Key Item::*member) {
    const auto found = std::ranges::find(items, key, member);
    return found == items.end() ? nullptr : &*found;
}

} // namespace

Params Algorithm::defaults() const {
    Params values;
    for (const ParamSpec& spec : params)
        values.set(spec.id, spec.defaultValue);
    return values;
}

const ParamSpec& Algorithm::param(const std::string& paramId) const {
    const ParamSpec* found = findParam(paramId);
    if (found == nullptr)
        throw InputError(fmt::format("{} has no parameter '{}'; it has {}", id, paramId, joinIds(params)));
    return *found;
}

const BackendSpec& Algorithm::backend(const std::string& backendId) const {
    const BackendSpec* found = findBackend(backendId);
    if (found == nullptr)
        throw InputError(fmt::format("{} has no back end '{}'; it has {}", id, backendId, joinIds(backends)));
    return *found;
}

const ParamSpec* Algorithm::findParam(const std::string& paramId) const {
    return findBy(params, paramId, &ParamSpec::id);
}

const BackendSpec* Algorithm::findBackend(const std::string& backendId) const {
    return findBy(backends, backendId, &BackendSpec::id);
}

const BackendSpec* Algorithm::findBackend(BackendKind kind) const {
    return findBy(backends, kind, &BackendSpec::kind);
}

const ParamSpec* Algorithm::workersParam() const {
    return findBy(params, true, &ParamSpec::countsWorkers);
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
    return backend.objectionTo(params);
}

} // namespace framerace
