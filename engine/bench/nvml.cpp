#include "engine/bench/nvml.h"

#include "kernels/cuda/devices.h"

#include <dlfcn.h>

#include <array>

// The library comes with the driver but its header does not, so the few calls are spelt out here.

namespace framerace::bench::nvml {

namespace {

using Device = void*;
constexpr int success = 0;
constexpr int insufficientSize = 7;
constexpr int missing = -1;

template <typename... Arguments>
int callIn(void* library, const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(library ? dlsym(library, name) : nullptr);
    return function ? function(arguments...) : missing;
}

void* library() {
    static void* const loaded = [] {
        void* handle = cuda::available() ? dlopen("libnvidia-ml.so.1", RTLD_NOW) : nullptr;
        return callIn(handle, "nvmlInit_v2") == success ? handle : nullptr;
    }();
    return loaded;
}

/// NVML numbers the cards in its own way, so they are found by their place on the bus.
template <typename... Arguments>
int callOn(int gpu, const char* name, Arguments... arguments) {
    const cuda::DeviceInfo* card = cuda::platform().find(gpu);
    Device device = nullptr;
    if (card == nullptr ||
        callIn(library(), "nvmlDeviceGetHandleByPciBusId_v2", card->pciBusId.c_str(), &device) != success)
        return missing;
    return callIn(library(), name, device, arguments...);
}

} // namespace

std::string driverVersion() {
    constexpr unsigned length = 80;
    std::array<char, length + 1> text{};
    return callIn(library(), "nvmlSystemGetDriverVersion", text.data(), length) == success ? text.data() : "";
}

std::optional<double> joules(int gpu) {
    unsigned long long millijoules = 0;
    if (callOn(gpu, "nvmlDeviceGetTotalEnergyConsumption", &millijoules) != success)
        return {};
    return static_cast<double>(millijoules) / 1000;
}

std::optional<double> utilisation(int gpu) {
    struct {
        unsigned kernels;
        unsigned memory;
    } percent{};
    if (callOn(gpu, "nvmlDeviceGetUtilizationRates", &percent) != success)
        return {};
    return percent.kernels / 100.0;
}

std::optional<int> programs(int gpu) {
    // Asked for a list with no room, it answers with the length.
    unsigned count = 0;
    const int status =
        callOn(gpu, "nvmlDeviceGetComputeRunningProcesses_v3", &count, static_cast<void*>(nullptr));
    if (status != success && status != insufficientSize)
        return {};
    return static_cast<int>(count);
}

std::string throttledBy(int gpu) {
    constexpr unsigned long long power = 0x04 | 0x80;
    constexpr unsigned long long heat = 0x20 | 0x40;
    constexpr unsigned long long hardware = 0x08;
    unsigned long long reasons = 0;
    if (callOn(gpu, "nvmlDeviceGetCurrentClocksEventReasons", &reasons) != success &&
        callOn(gpu, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons) != success)
        return "";
    if (reasons & heat)
        return "its temperature";
    if (reasons & power)
        return "its power limit";
    return reasons & hardware ? "a hardware slowdown" : "";
}

} // namespace framerace::bench::nvml
