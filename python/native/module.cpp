#include "python/native/arrays.h"
#include "python/native/bindings.h"

#if FRAMERACE_WITH_CUDA
#include "kernels/cuda/runtime.h"
#endif

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace framerace::python {

void awaitStream([[maybe_unused]] int gpu, [[maybe_unused]] StreamHandle stream) {
#if FRAMERACE_WITH_CUDA
    if (gpu == noGpu)
        return;
    const cuda::DeviceGuard guard(gpu);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's libraries give their streams as integers.
    cuda::check(cudaStreamSynchronize(reinterpret_cast<cudaStream_t>(stream)), "waiting for the array");
#endif
}

namespace {

void bindErrors(nb::module_& module) {
    const nb::exception<UnavailableError> unavailable(module, "UnavailableError", PyExc_RuntimeError);
    unavailable.attr("__doc__") = "A GPU is absent, out of memory or has failed.";
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const InputError& error) {
            PyErr_Format(PyExc_ValueError, "%s", error.what()); // This replaces bytes that are not UTF-8.
        } catch (const std::bad_alloc& error) {
            PyErr_SetString(PyExc_MemoryError, messageOf(error).c_str());
        }
    });
}

void bindDevices(nb::module_& module) {
    nb::enum_<Target>(module, "Target")
        .value("serial", Target::Serial)
        .value("cpu", Target::Cpu)
        .value("cuda", Target::Cuda);
    nb::class_<Execution>(module, "Execution")
        .def("__init__", [](Execution* self, Target target, int threads, std::vector<int> gpus) {
            if (target == Target::Cuda)
                runUnlocked([&](const std::stop_token&) { cuda::requireDevices(gpus); });
            new (self) Execution{target, threads, std::move(gpus)};
        });
    module.def("gpus", [] {
        runUnlocked([](const std::stop_token&) { cuda::platform(); });
        std::vector<std::string> names;
        for (const cuda::DeviceInfo& device : cuda::platform().devices)
            names.push_back(device.name);
        return names;
    });
}

} // namespace

} // namespace framerace::python

NB_MODULE(_native, module) { // NOLINT(performance-unnecessary-value-param)
    using namespace framerace::python;
    nb::set_leak_warnings(false); // Daemon threads and caches rightly hold objects when the program exits.
    module.attr("version") = FRAMERACE_VERSION;
    importNumpy();
    bindErrors(module);
    bindDevices(module);
    bindImages(module);
    bindKnn(module);
    bindSvm(module);
}
