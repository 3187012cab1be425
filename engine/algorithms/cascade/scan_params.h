#pragma once

// The parameters that mean the same to `cascade` and `window`.

#include "engine/model/params.h"

namespace framerace {

inline ParamSpec scaleFactorParam(double usual, double least) {
    return {.id = "scale-factor",
            .label = "Scale factor",
            .help = "How much the window grows from one scale to the next. Smaller steps find more and take "
                    "longer.",
            .defaultValue = usual,
            .min = least,
            .max = 10,
            .sliderMax = 2,
            .step = 0.01};
}

inline ParamSpec minNeighborsParam(int usual) {
    return {.id = "min-neighbors",
            .label = "Min. neighbours",
            .help = "An object needs more overlapping candidates than this. 0 gives the raw candidates.",
            .defaultValue = usual,
            .max = 10000,
            .sliderMax = 20};
}

} // namespace framerace
