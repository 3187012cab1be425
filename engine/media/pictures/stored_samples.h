#pragma once

// Brings the samples of a picture, as its file stores them, to 8-bit gray or BGR.

#include "engine/media/pictures/decoding.h"
#include "engine/media/pictures/sample_layout.h"
#include "engine/media/sample_range.h"

namespace framerace {

struct StoredSamples {
    SampleLayout layout;
    std::shared_ptr<std::uint8_t> samples; ///< Null for a damaged page.

    template <typename T>
    std::span<const T> as() const {
        return {reinterpret_cast<const T*>(samples.get()), layout.bytes() / sizeof(T)};
    }
};

/// Decoding::makeRoom() for the samples and their picture.
void makeRoom(const SampleLayout& layout, Decoding& decoding);

/// Chooses one scaling for the `count` pages that `pageAt` gives, of which `first` describes the first. Pages
/// that are damaged or have another type do not count.
SampleScaling findScaling(const SampleLayout& first, int count,
                          const std::function<StoredSamples(int)>& pageAt);

/// The picture, upright. Deep samples are scaled by the request's range, else by `shared` if that is not
/// null, else by their own values.
Image toPicture(const StoredSamples& stored, const SampleScaling* shared, Decoding& decoding);

} // namespace framerace
