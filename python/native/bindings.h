#pragma once

// The parts of the module `framerace._native`. python/framerace/_native.pyi declares what they define.

#include <nanobind/nanobind.h>

namespace framerace::python {

void bindImages(nanobind::module_& module);
void bindKnn(nanobind::module_& module);
void bindSvm(nanobind::module_& module);

} // namespace framerace::python
