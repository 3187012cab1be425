#include "engine/model/colours.h"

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

Colour labelColour(int label, Colour overlay) {
    static constexpr std::array<Colour, 6> others{0xFFB000, 0x56B4E9, 0xFF6EC7, 0xF0E442, 0xFE6100, 0xA78BFA};
    return label <= 0 ? overlay : others[(label - 1) % others.size()];
}

} // namespace framerace
