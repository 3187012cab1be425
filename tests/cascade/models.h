#pragma once

// Cascades made for testing. Trained ones accept so few windows that most mistakes would not show.

#include "kernels/cascade/model.h"

#include <random>

namespace framerace::test {

struct ModelRecipe {
    cascade::FeatureType type = cascade::FeatureType::Haar;
    Size window{24, 24};
    int stages = 3;
    int maxTrees = 6;
    int maxNodes = 1;
    bool tilted = false;
    bool fractionalWeights = false;
    /// Haar features have the shapes and whole weights that training gives, so a GPU can pack them.
    bool trainedShapes = false;
};

/// Each stage passes about half of all windows.
cascade::Model randomModel(const ModelRecipe& recipe, std::mt19937& random);

/// One stage of one stump that passes everything.
cascade::Model acceptingModel(cascade::FeatureType type, Size window);

std::string toXml(const cascade::Model& model);

/// The old layout, with a parent and a next stage for each stage.
std::string toOldXml(const cascade::Model& model, const std::vector<std::pair<int, int>>& links);

} // namespace framerace::test
