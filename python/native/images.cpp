// Canny and cascade detection.

#include "kernels/canny/canny.h"
#include "kernels/cascade/cascade.h"
#include "python/native/bindings.h"
#include "python/native/masks.h"
#include "python/native/pixels.h"

#include <fmt/format.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace framerace::python {

namespace {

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
    module.def(
        "canny",
        [](nb::handle given, const Params& params, const Execution& execution) {
            const HostPixels pixels(given, execution);
            const ImageView& image = pixels.view();
            const Mask mask =
                newMask(image.height, maskRowBytes(image.width, params.mask),
                        execution.target == Target::Cuda ? HostMemory::Pinned : HostMemory::Pageable);
            findEdges(mask.data, image, params, execution, 0);
            return mask.array;
        },
        nb::arg().none(), nb::arg(), nb::arg());
    // The Python side has just made the mask, so its address and size are all that is needed of it.
    module.def("canny_into", [](std::uintptr_t mask, std::size_t maskBytes, const LentPixels& pixels,
                                const Params& params, const Execution& execution, StreamHandle stream) {
        const ImageView image = viewOf(pixels, execution);
        if (maskBytes != image.height * maskRowBytes(image.width, params.mask))
            throw InputError("the mask does not have the size of the image");
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        findEdges(reinterpret_cast<std::uint8_t*>(mask), image, params, execution, stream);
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
    std::pair<nb::object, nb::object> detect(const ImageView& image, const cascade::Params& params,
                                             const Execution& execution, StreamHandle stream) {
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
        .def(
            "detect",
            [](CascadeFinder& self, nb::handle image, const Params& params, const Execution& execution) {
                return self.detect(HostPixels(image, execution).view(), params, execution, 0);
            },
            nb::arg().none(), nb::arg(), nb::arg())
        .def("detect_lent", [](CascadeFinder& self, const LentPixels& pixels, const Params& params,
                               const Execution& execution, StreamHandle stream) {
            return self.detect(viewOf(pixels, execution), params, execution, stream);
        });
}

} // namespace

void bindImages(nb::module_& module) {
    using Numbers = std::vector<std::int64_t>;
    module.def("has_packed_rows",
               [](const Numbers& shape, const Numbers& strides) { return hasPackedRows(shape, strides); });
    bindCanny(module);
    bindCascade(module);
}

} // namespace framerace::python
