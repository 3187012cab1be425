#pragma once

// The references of the picture primitives.

#include "kernels/primitives/primitives.h"

namespace framerace::primitives::serial {

void toGray(const ImageView& image, std::uint8_t* gray, const std::stop_token& stop);

/// `to` has no padding.
void equalize(const ImageView& gray, std::uint8_t* to, const std::stop_token& stop);

template <typename Entry>
void integral(const ImageView& gray, IntegralKind kind, Entry* table, std::size_t pitch,
              const std::stop_token& stop);

} // namespace framerace::primitives::serial
