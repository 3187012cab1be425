#include "kernels/core/error.h"
#include "kernels/opencl/api.h"
#include "kernels/opencl/devices.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <mutex>

namespace framerace::opencl {

namespace {

struct Found {
    DeviceInfo info;
    cl_device_id handle = nullptr;
};

struct Discovery {
    Api api;
    Platform platform;
    std::vector<cl_device_id> handles;
};

/// Without the spaces that some drivers pad their names with.
std::string textOf(const auto& getInfo, auto handle, cl_uint what) {
    std::size_t bytes = 0;
    getInfo(handle, what, 0, nullptr, &bytes);
    std::string text(bytes, '\0');
    getInfo(handle, what, bytes, text.data(), nullptr);
    text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

/// Zero if the driver does not know the property.
template <typename T>
T numberOf(const Api& api, cl_device_id handle, cl_device_info what) {
    T value{};
    return api.clGetDeviceInfo(handle, what, sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

/// The kernels need OpenCL 1.2, a compiler, 64-bit integers and the host's byte order.
bool isUsable(const Api& api, cl_device_id handle) {
    const auto text = [&](cl_device_info what) { return textOf(api.clGetDeviceInfo, handle, what); };
    const auto is = [&](cl_device_info what) { return numberOf<cl_bool>(api, handle, what) == CL_TRUE; };
    return text(CL_DEVICE_VERSION) >= "OpenCL 1.2" && is(CL_DEVICE_AVAILABLE) &&
           is(CL_DEVICE_COMPILER_AVAILABLE) && is(CL_DEVICE_ENDIAN_LITTLE) &&
           (text(CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
            text(CL_DEVICE_EXTENSIONS).find("cles_khr_int64") != std::string::npos);
}

std::string pciBusIdOf(const Api& api, cl_device_id handle) {
    constexpr cl_device_info pciBusInfo = 0x410F; // Of cl_khr_pci_bus_info, which older headers lack.
    const auto place = numberOf<std::array<cl_uint, 4>>(api, handle, pciBusInfo);
    if (place == std::array<cl_uint, 4>{})
        return "";
    return fmt::format("{:08x}:{:02x}:{:02x}.{:x}", place[0], place[1], place[2], place[3]);
}

DeviceInfo describe(const Api& api, cl_platform_id driver, cl_device_id handle) {
    const auto type = numberOf<cl_device_type>(api, handle, CL_DEVICE_TYPE);
    return {.name = textOf(api.clGetDeviceInfo, handle, CL_DEVICE_NAME),
            .type = (type & CL_DEVICE_TYPE_CPU) != 0   ? DeviceType::Cpu
                    : (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceType::Gpu
                                                       : DeviceType::Accelerator,
            .platform = textOf(api.clGetPlatformInfo, driver, CL_PLATFORM_NAME),
            .driverVersion = textOf(api.clGetDeviceInfo, handle, CL_DRIVER_VERSION),
            .computeUnits =
                static_cast<int>(std::max(1U, numberOf<cl_uint>(api, handle, CL_DEVICE_MAX_COMPUTE_UNITS))),
            .memoryBytes = numberOf<cl_ulong>(api, handle, CL_DEVICE_GLOBAL_MEM_SIZE),
            .localBytes = numberOf<cl_ulong>(api, handle, CL_DEVICE_LOCAL_MEM_SIZE),
            .sharesHostMemory = numberOf<cl_bool>(api, handle, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE,
            .pciBusId = pciBusIdOf(api, handle)};
}

/// Calls an OpenCL function that lists handles: once for their number and once for them.
template <typename Handle>
std::vector<Handle> listed(const auto& list) {
    cl_uint count = 0;
    if (list(0, nullptr, &count) != CL_SUCCESS || count == 0)
        return {};
    std::vector<Handle> handles(count);
    return list(count, handles.data(), nullptr) == CL_SUCCESS ? handles : std::vector<Handle>();
}

/// Returns what is wrong, or "". The library stays open: drivers leave threads behind.
std::string load(Api& api) {
    void* library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
        return "no OpenCL loader (libOpenCL.so.1) is installed";
    bool complete = true;
#define FRAMERACE_LOAD(name)                                                                                 \
    api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #name));                                  \
    complete = complete && api.name != nullptr;
    FRAMERACE_OPENCL_FUNCTIONS(FRAMERACE_LOAD)
#undef FRAMERACE_LOAD
    return complete ? "" : "the OpenCL loader (libOpenCL.so.1) is older than version 1.2";
}

Discovery discover() {
    Discovery result;
    const Api& api = result.api;
    result.platform.whyOff = load(result.api);
    if (!result.platform.whyOff.empty())
        return result;

    const auto drivers = listed<cl_platform_id>(api.clGetPlatformIDs);
    std::vector<Found> found;
    for (cl_platform_id driver : drivers) {
        const auto list = [&](cl_uint room, cl_device_id* handles, cl_uint* count) {
            return api.clGetDeviceIDs(driver, CL_DEVICE_TYPE_ALL, room, handles, count);
        };
        for (cl_device_id handle : listed<cl_device_id>(list))
            if (isUsable(api, handle))
                found.push_back({describe(api, driver, handle), handle});
    }
    // The loader lists drivers in the order of a folder, so they are sorted to keep the numbers stable.
    std::ranges::stable_sort(
        found, {}, [](const Found& entry) { return std::tie(entry.info.type, entry.info.platform); });
    for (auto& [info, handle] : found) {
        info.index = static_cast<int>(result.handles.size());
        result.platform.devices.push_back(info);
        result.handles.push_back(handle);
    }
    if (found.empty())
        result.platform.whyOff = drivers.empty() ? "no OpenCL driver is installed"
                                                 : "the installed drivers show no device with OpenCL 1.2";
    return result;
}

const Discovery& discovery() {
    static const Discovery result = discover();
    return result;
}

struct Context {
    cl_context handle = nullptr;
    double milliseconds = 0;
};

Context contextFor(int index) {
    static std::mutex mutex;
    static std::map<int, Context> created;
    cl_device_id handle = handleOf(index);
    const std::scoped_lock lock(mutex);
    if (!created.contains(index)) {
        const auto start = std::chrono::steady_clock::now();
        cl_int status = CL_SUCCESS;
        cl_context context = api().clCreateContext(nullptr, 1, &handle, nullptr, nullptr, &status);
        check(status, index, "starting");
        const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
        created[index] = {context, elapsed.count()};
    }
    return created[index];
}

} // namespace

const Platform& platform() {
    return discovery().platform;
}

const Api& api() {
    return discovery().api;
}

cl_device_id handleOf(int index) {
    return discovery().handles[device(index).index];
}

cl_context contextOf(int index) {
    return contextFor(index).handle;
}

double createContext(int index) {
    return contextFor(index).milliseconds;
}

} // namespace framerace::opencl
