#pragma once

// A cascade as its file describes it, whichever layout that has.

#include "kernels/core/geometry.h"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace framerace::cascade {

enum class FeatureType { Haar, Lbp };

struct WeightedRect {
    Box box;
    float weight = 0;
};

struct Feature {
    /// Haar: unused entries are empty and weigh nothing. LBP: the first is the top-left cell of a 3x3 grid.
    std::array<WeightedRect, 3> rects{};
    bool tilted = false;
};

struct Node {
    int feature = 0;
    /// Left and right. Within the tree, c > 0 is node c, which comes after this one, and c <= 0 is leaf -c.
    std::array<int, 2> children{};
    float threshold = 0;                   ///< Haar: values below it go left.
    std::array<std::uint32_t, 8> subset{}; ///< LBP: codes whose bit is set go left.
};

struct Tree {
    std::vector<Node> nodes;
    std::vector<float> leaves;
};

/// Where a window goes after a stage, if not to another one.
constexpr int accepted = -1;
constexpr int rejected = -2;

struct Stage {
    std::vector<Tree> trees;
    float threshold = 0; ///< A lower sum fails. It includes OpenCV's allowance of 1e-5.
    /// The way through the file's stage tree, for Params::followStageTree.
    int onPass = accepted;
    int onFail = rejected;
};

struct Model {
    FeatureType type = FeatureType::Haar;
    Size window;
    std::vector<Feature> features;
    std::vector<Stage> stages;
};

/// Reads the contents of a cascade file: new or old XML, gzipped or not. Every index and rectangle of the
/// result is in range. Throws InputError with `name`, the line and the cause.
Model parseModel(std::string_view contents, const std::string& name);

/// parseModel() on a file.
Model readModel(const std::string& path);

} // namespace framerace::cascade
