#include "engine/model/colours.h"

#include "engine/model/algorithm.h"

#include <algorithm>
#include <array>

namespace framerace {

Colour backendColour(const std::string& backend) {
    if (backend == "cuda")
        return 0x009E73;
    if (backend.starts_with("opencl")) // Also with the kind of its device.
        return 0xD55E00;
    if (backend == "cpu")
        return 0x0072B2;
    if (backend == "opencv" || backend == "libsvm")
        return 0xE69F00;
    if (backend == "serial")
        return 0xCC79A7;
    return 0x999999;
}

Colour backendColour(const Algorithm& algorithm, const std::string& backend) {
    const auto own = std::ranges::find(algorithm.backends, backend, &BackendSpec::id);
    if (!algorithm.isUsers() || own == algorithm.backends.end())
        return backendColour(backend);
    if (own->kind == BackendKind::Reference)
        return backendColour("serial");
    static constexpr std::array<Colour, 5> onGpu{0x009E73, 0xD55E00, 0xE69F00, 0x8A9A1B, 0x8C564B};
    static constexpr std::array<Colour, 5> onCpu{0x0072B2, 0x56B4E9, 0x8E6BC9, 0x17A5B5, 0x777777};
    const auto place = std::ranges::count(algorithm.backends.begin(), own, own->kind, &BackendSpec::kind);
    return (own->kind == BackendKind::Gpu ? onGpu : onCpu).at(place % onGpu.size());
}

Colour labelColour(int label, Colour overlay) {
    static constexpr std::array<Colour, 6> others{0xFFB000, 0x56B4E9, 0xFF6EC7, 0xF0E442, 0xFE6100, 0xA78BFA};
    return label <= 0 ? overlay : others[(label - 1) % others.size()];
}

} // namespace framerace
