#include "python/native/numpy_api.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <array>

namespace framerace::python {

namespace {

constexpr int numpyType(const std::uint8_t*) {
    return NPY_UINT8;
}
constexpr int numpyType(const int*) {
    return NPY_INT;
}
constexpr int numpyType(const std::int64_t*) {
    return NPY_INT64;
}
constexpr int numpyType(const std::uint64_t*) {
    return NPY_UINT64;
}
constexpr int numpyType(const double*) {
    return NPY_DOUBLE;
}

} // namespace

void importNumpy() {
    if (_import_array() != 0)
        throw nb::python_error();
}

template <typename T>
nb::object arrayOver(T* values, std::initializer_list<std::size_t> shape, nb::capsule owner) {
    std::array<npy_intp, 2> sides{};
    std::ranges::copy(shape, sides.begin());
    nb::object array = nb::steal(
        PyArray_SimpleNewFromData(static_cast<int>(shape.size()), sides.data(), numpyType(values), values));
    if (!array ||
        PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr()) != 0)
        throw nb::python_error();
    return array;
}

template nb::object arrayOver(std::uint8_t*, std::initializer_list<std::size_t>, nb::capsule);
template nb::object arrayOver(int*, std::initializer_list<std::size_t>, nb::capsule);
template nb::object arrayOver(std::int64_t*, std::initializer_list<std::size_t>, nb::capsule);
template nb::object arrayOver(std::uint64_t*, std::initializer_list<std::size_t>, nb::capsule);
template nb::object arrayOver(double*, std::initializer_list<std::size_t>, nb::capsule);

NumpyArray asArray(nb::handle object) {
    const nb::object held = PyArray_CheckExact(object.ptr())
                                ? nb::borrow(object)
                                : nb::steal(PyArray_FROM_OF(object.ptr(), NPY_ARRAY_ENSUREARRAY));
    if (!held)
        throw nb::python_error();
    auto* array = reinterpret_cast<PyArrayObject*>(held.ptr());
    const std::size_t dimensions = PyArray_NDIM(array);
    return {held,
            PyArray_DATA(array),
            {PyArray_DIMS(array), dimensions},
            {PyArray_STRIDES(array), dimensions},
            PyArray_TYPE(array) == NPY_UINT8};
}

} // namespace framerace::python
