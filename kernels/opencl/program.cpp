// Building a program, and its cache on disk. The cache only saves time, so whatever is wrong with it is
// passed over: the program is then compiled again.

#include "kernels/core/error.h"
#include "kernels/opencl/runtime.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace framerace::opencl {

namespace {

namespace fs = std::filesystem;

std::string digestOf(std::string_view bytes) {
    return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

/// Empty if the user has no home.
fs::path cacheFile(const std::string& key) {
    const auto folderIn = [](const char* variable) {
        const char* value = std::getenv(variable);
        return value != nullptr && value[0] == '/' ? fs::path(value) : fs::path();
    };
    fs::path root = folderIn("XDG_CACHE_HOME");
    if (root.empty() && !folderIn("HOME").empty())
        root = folderIn("HOME") / ".cache";
    return root.empty() ? root : root / "framerace" / "opencl" / (digestOf(key) + ".bin");
}

/// A file starts with a digest of the key and the binary, since drivers crash on a damaged one.
std::string readCache(const std::string& key) {
    std::ostringstream contents;
    contents << std::ifstream(cacheFile(key), std::ios::binary).rdbuf();
    const std::string whole = std::move(contents).str();
    const std::string binary = whole.substr(std::min(whole.size(), digestOf("").size()));
    return whole.starts_with(digestOf(key + binary)) ? binary : "";
}

void writeCache(const std::string& key, const std::string& binary) {
    static std::atomic<int> written = 0;
    const fs::path file = cacheFile(key);
    if (file.empty() || binary.empty())
        return;
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    const fs::path temporary = fmt::format("{}.{}.{}", file.string(), getpid(), written++);
    std::ofstream stream(temporary, std::ios::binary);
    stream << digestOf(key + binary) << binary;
    stream.close();
    if (stream)
        fs::rename(temporary, file, ignored);
    fs::remove(temporary, ignored);
}

} // namespace

Program::Program(int device, const std::string& source, const std::string& options) : m_device(device) {
    const DeviceInfo& info = opencl::device(device);
    const std::string allOptions = "-cl-std=CL1.2 -w " + options;
    const std::string key =
        fmt::format("{}\n{}\n{}\n{}\n{}", info.platform, info.name, info.driverVersion, allOptions, source);
    m_cached = buildFromBinary(readCache(key), allOptions);
    if (m_cached)
        return;
    buildFromSource(source, allOptions);
    writeCache(key, binary());
}

bool Program::buildFromBinary(const std::string& binary, const std::string& options) {
    if (binary.empty())
        return false;
    cl_device_id handle = handleOf(m_device);
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    m_program.reset(
        api().clCreateProgramWithBinary(contextOf(m_device), 1, &handle, &size, &bytes, nullptr, nullptr));
    return m_program &&
           api().clBuildProgram(get(), 1, &handle, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
}

void Program::buildFromSource(const std::string& source, const std::string& options) {
    cl_device_id handle = handleOf(m_device);
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    m_program.reset(api().clCreateProgramWithSource(contextOf(m_device), 1, &text, nullptr, &status));
    check(status, m_device, "reading a program");
    status = api().clBuildProgram(get(), 1, &handle, options.c_str(), nullptr, nullptr);
    if (status != CL_BUILD_PROGRAM_FAILURE)
        return check(status, m_device, "compiling a program");

    std::size_t bytes = 0;
    api().clGetProgramBuildInfo(get(), handle, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
    std::string log(bytes, '\0');
    api().clGetProgramBuildInfo(get(), handle, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
    throw UnavailableError(fmt::format("OpenCL device {} ({}) failed while compiling a program:\n{}",
                                       m_device, opencl::device(m_device).name, log.c_str()));
}

/// Empty if the driver gives none.
std::string Program::binary() const {
    std::size_t size = 0;
    api().clGetProgramInfo(get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string bytes(size, '\0');
    char* first = bytes.data();
    return api().clGetProgramInfo(get(), CL_PROGRAM_BINARIES, sizeof first, &first, nullptr) == CL_SUCCESS
               ? bytes
               : "";
}

} // namespace framerace::opencl
