#pragma once

// How a file's columns and labels became numbers. It is learnt from the training rows, and queries must be
// treated the same way, so it travels with a model.

#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace framerace {

/// The label of a query whose file gives none.
inline constexpr int unknownLabel = std::numeric_limits<int>::min();

/// The labels of a data set. Whole numbers stand for themselves; other labels are numbered from 0 in sorted
/// order, so "the smallest label" means the same for both.
struct Classes {
    std::vector<int> labels;        ///< Rising.
    std::vector<std::string> names; ///< The data's own word or number for each.
    bool numeric = true;            ///< The names of the training classes are numbers.

    static Classes ofNumbers(const std::vector<int>& numbers);

    int count() const { return static_cast<int>(labels.size()); }
    /// True if every label stands for itself.
    bool whole() const;
    /// The place of a label in `labels`, or -1.
    int indexOf(int label) const;
    std::string nameOf(int label) const;
};

/// One number of each row: (value in the file - offset) / divisor.
struct Feature {
    int column = 0; ///< Counted from 0 among the file's columns that hold data, the labels' included.
    std::optional<std::string> category; ///< If set, the value is 1 where the column has this text, else 0.
    double fill = 0;                     ///< Stands in for a missing value under `--missing mean`.
    double offset = 0;
    double divisor = 1;
};

struct Encoding {
    /// Of the training file's columns that hold data; "" without a header. None for LIBSVM text or a model.
    std::vector<std::string> columns;
    int labelColumn = -1; ///< Among `columns`.
    /// The first features. LIBSVM text may have millions, so those that need nothing of their own are only
    /// counted.
    std::vector<Feature> features;
    int unlisted = 0;   ///< How many features follow them,
    Feature plain;      ///< and what each of those is. Only its divisor is ever set.
    int firstIndex = 1; ///< The LIBSVM index of the first feature: 1, or 0 if a file counts from there.
    Classes classes;

    int dimensions() const { return static_cast<int>(features.size()) + unlisted; }
    const Feature& feature(int index) const { return index < std::ssize(features) ? features[index] : plain; }
    /// Cuts features off the end, or adds plain ones.
    void resize(int count);
    /// Gives every feature an entry in `features`.
    void listAll();
    /// Sets the divisor of every feature.
    void divideBy(double divisor);
    bool scaled() const;
    /// True if a feature stands for a word of its column.
    bool hasCategories() const;
    /// Such as "petal_length", "island = Dream" or "feature 3".
    std::string featureName(int index) const;
};

} // namespace framerace
