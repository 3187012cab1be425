#pragma once

// What algorithms produce. The window and the exporters go by these kinds, never by algorithm name.
// All are plain values. Code that depends on the kind uses match(), so that a new kind cannot be overlooked.

#include "engine/model/encoding.h"
#include "kernels/core/matrix.h"
#include "kernels/svm/svm.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace framerace {

struct Mask {
    Image pixels; ///< One channel: 255 where set, else 0.

    std::int64_t count() const;
};

/// What following adds to a box.
struct Track {
    int id = 0;           ///< The object's number, from 1.
    bool bridged = false; ///< It was not found in this frame, and the box is where it should be.

    bool operator==(const Track&) const = default;
};

struct Detections {
    std::vector<Detection> items;
    std::vector<std::string> labels;          ///< Indexed by Detection::label.
    std::optional<std::vector<Track>> tracks; ///< One for each item, if the boxes are followed.
};

/// A picture that takes the input's place, in gray or BGR.
struct Picture {
    Image pixels;

    double mean() const;
};

/// One number, an array (one row) or a table.
struct Numbers {
    std::variant<Matrix<float>, Matrix<std::uint32_t>, Matrix<std::uint64_t>> values;
    std::string headline; ///< What the last of the values is, such as "sum".
    double tolerance = 0; ///< How far each may be from another back end's, as a share of its size.

    Size shape() const;
    /// Counts along the rows. Exact, for integers too, below 2^53.
    double at(std::size_t index) const;
    double last() const { return at(shape().area() - 1); }
    /// The shortest text that reads back as the same value.
    std::string textAt(std::size_t index) const;
};

/// For each query the nearest training rows, nearest first, and their squared distances. Both count in a
/// comparison. A peer may know the distances but not the rows.
struct NearestRows {
    Matrix<int> rows;
    Matrix<float> distances;
};

/// A model that was made from the training rows, with all that its file holds.
struct TrainedModel {
    svm::Model model;
    Encoding encoding;
    std::vector<double> objectives; ///< What the training reached for each pair of classes.
};

/// The class given to each query.
struct Labels {
    std::vector<int> classes;                                      ///< Labels as in Problem::encoding.
    int known = 0;                                                 ///< Queries whose true label is known,
    int correct = 0;                                               ///< and how many of those got it.
    std::string detail;                                            ///< Such as "412 support vectors".
    std::variant<std::monostate, NearestRows, TrainedModel> basis; ///< What the answer rests on.
    bool converged = true; ///< False if a training stopped at its limit of iterations.

    /// Counts how many of the `given` labels are right. `truths` may be empty, or hold unknownLabel.
    static Labels scored(std::span<const int> given, std::span<const int> truths);

    /// Null unless the rows are known.
    const NearestRows* nearest() const;
    const TrainedModel* trained() const { return std::get_if<TrainedModel>(&basis); }
};

using Output = std::variant<Mask, Detections, Picture, Numbers, Labels>;

/// The size of the result, for a share of the memory bandwidth.
std::size_t bytesOf(const Output& output);

struct Agreement {
    std::int64_t differences = 0; ///< Pixels, boxes, numbers or labels.
    std::string detail;           ///< Such as "12 pixels differ, the first at (3, 7)"; empty if identical.

    bool identical() const { return differences == 0; }
};

/// Exact, but for the tolerance of Numbers. The order of boxes does not count; their label, neighbours and
/// score do.
Agreement compareOutputs(const Output& a, const Output& b);

/// Such as "48,210 edge pixels" or "3 objects".
std::string summarise(const Output& output);

enum class Palette {
    Gray,   ///< Opaque, black to white.
    Heat,   ///< A sequential scale over 1 to 255; 0 lets the picture through.
    Cyclic, ///< A colour wheel over 1 to 255; 0 is black.
};

struct ScalarMap {
    Image values; ///< Of the size that the algorithm was given. One channel, unless it is a colour Picture.
    Palette palette = Palette::Gray;
    std::string lowLabel; ///< The ends of the legend; no legend if both are empty.
    std::string highLabel;
};

/// How many windows entered each stage of a cascade; the last entry is how many passed them all.
struct Funnel {
    std::string label;
    std::vector<std::int64_t> survivors;
};

/// A look inside an algorithm, made on request. Any of the parts may be absent.
struct Inspection {
    std::optional<ScalarMap> map;
    std::optional<Detections> boxes;
    std::vector<Funnel> funnels;
};

} // namespace framerace
