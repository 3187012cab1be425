// Canny and cascade detection.

#include "kernels/canny/canny.h"
#include "kernels/cascade/cascade.h"
#include "python/native/arrays.h"
#include "python/native/bindings.h"
#include "python/native/masks.h"

#include <fmt/format.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

namespace framerace::python {

namespace {

using Pixels = nb::ndarray<const std::uint8_t>;
using DeviceMask = nb::ndarray<std::uint8_t, nb::ndim<2>, nb::c_contig>;

/// The Python side has checked the shape, and packed the pixels of each row.
ImageView viewOf(const Pixels& pixels, const Execution& execution) {
    ImageView view{.data = pixels.data(),
                   .width = sideOf(pixels.shape(1)),
                   .height = sideOf(pixels.shape(0)),
                   .channels = pixels.ndim() == 3 ? sideOf(pixels.shape(2)) : 1,
                   .gpu = gpuOf(pixels, execution)};
    view.stride = view.height > 1 ? pixels.stride(0) : view.rowBytes();
    validate(view, execution.target);
    return view;
}

/// The value of an enumeration that has two, by its name.
template <typename Enum>
Enum choice(const char* parameter, std::string_view given, const char* first, const char* second) {
    if (given != first && given != second)
        throw InputError(fmt::format("{} must be '{}' or '{}', not '{}'", parameter, first, second, given));
    return static_cast<Enum>(given == first ? 0 : 1);
}

/// Never destroyed, because a daemon thread may be in a call when the program exits.
auto& cannyDetectors = *new Pool<canny::Detector>;

void findEdges(std::uint8_t* mask, const ImageView& image, const canny::Params& params,
               const Execution& execution, StreamHandle stream) {
    cannyDetectors.run(execution, [&](canny::Detector& detector, const std::stop_token& stop) {
        awaitStream(image.gpu, stream);
        detector.runInto(mask, image, params, stop);
    });
}

void bindCanny(nb::module_& module) {
    using namespace canny;
    nb::class_<Params>(module, "CannyParams")
        .def("__init__", [](Params* self, double low, double high, int filterSize, std::string_view smoothing,
                            double sigma, std::string_view gradient, int aperture, std::string_view norm,
                            std::string_view color, std::string_view mask) {
            new (self) Params{.filterSize = filterSize,
                              .sigma = sigma,
                              .smoothing = choice<Smoothing>("smoothing", smoothing, "gaussian", "box"),
                              .gradient = choice<Gradient>("gradient", gradient, "sobel", "wide"),
                              .aperture = aperture,
                              .low = low,
                              .high = high,
                              .norm = choice<Norm>("norm", norm, "l1", "l2"),
                              .color = choice<Color>("color", color, "gray", "channels"),
                              .mask = choice<MaskFormat>("mask", mask, "bytes", "bits")};
            validate(*self);
        });
    module.def("canny", [](const Pixels& pixels, const Params& params, const Execution& execution) {
        const ImageView image = viewOf(pixels, execution);
        auto mask = newMask(image.height, maskRowBytes(image.width, params.mask),
                            execution.target == Target::Cuda ? HostMemory::Pinned : HostMemory::Pageable);
        findEdges(mask.data(), image, params, execution, 0);
        return mask;
    });
    module.def("canny_into", [](const DeviceMask& mask, const Pixels& pixels, const Params& params,
                                const Execution& execution, StreamHandle stream) {
        const ImageView image = viewOf(pixels, execution);
        if (mask.size() != image.height * maskRowBytes(image.width, params.mask))
            throw InputError("the mask does not have the size of the image");
        findEdges(mask.data(), image, params, execution, stream);
    });
    module.def("free_buffers", [] {
        cannyDetectors.clear();
        freeSpareMasks();
    });
}

class CascadeFinder {
public:
    CascadeFinder(const nb::bytes& contents, const std::string& name) {
        const std::string_view text(contents.c_str(), contents.size());
        runUnlocked([&](const std::stop_token&) { m_cascades = {Cascade::parse(text, name)}; });
    }

    const Cascade& cascade() const { return m_cascades.front(); }

    /// The boxes, and the number of candidates in each.
    std::pair<Result<int>, Result<int>> detect(const Pixels& pixels, const cascade::Params& params,
                                               const Execution& execution, StreamHandle stream) {
        const ImageView image = viewOf(pixels, execution);
        std::vector<int> boxes;
        std::vector<int> neighbours;
        m_detectors.run(execution, [&](cascade::Detector& detector, const std::stop_token& stop) {
            awaitStream(image.gpu, stream);
            for (const Detection& found : detector.run(image, m_cascades, params, stop)) {
                boxes.insert(boxes.end(), {found.box.x, found.box.y, found.box.width, found.box.height});
                neighbours.push_back(found.neighbours);
            }
        });
        const std::size_t count = neighbours.size();
        return {resultOf(std::move(boxes), {count, 4}), resultOf(std::move(neighbours))};
    }

private:
    std::vector<Cascade> m_cascades;
    Pool<cascade::Detector> m_detectors;
};

void bindCascade(nb::module_& module) {
    using namespace cascade;
    using Sides = std::pair<int, int>;
    nb::class_<Params>(module, "CascadeParams")
        .def("__init__", [](Params* self, double scaleFactor, int minNeighbors, Sides minSize, Sides maxSize,
                            bool equalize, bool cannyPruning, bool biggestObject, bool roughSearch,
                            std::string_view scaling, bool followStageTree) {
            new (self) Params{.scaleFactor = scaleFactor,
                              .minNeighbors = minNeighbors,
                              .minSize = {minSize.first, minSize.second},
                              .maxSize = {maxSize.first, maxSize.second},
                              .equalize = equalize,
                              .cannyPruning = cannyPruning,
                              .biggestObject = biggestObject,
                              .roughSearch = roughSearch,
                              .scaling = choice<Scaling>("scaling", scaling, "image", "features"),
                              .followStageTree = followStageTree};
            validate(*self);
        });
    nb::class_<CascadeFinder>(module, "Cascade")
        .def(nb::init<const nb::bytes&, const std::string&>())
        .def("window",
             [](const CascadeFinder& self) {
                 return Sides(self.cascade().window().width, self.cascade().window().height);
             })
        .def("detect", &CascadeFinder::detect);
}

} // namespace

void bindImages(nb::module_& module) {
    bindCanny(module);
    bindCascade(module);
}

} // namespace framerace::python
