#pragma once

#include "engine/model/operand.h"
#include "engine/model/output.h"

#include <map>

namespace framerace {

/// How often the queries of each true class were given each label. Classes are counted by their place in
/// `classes`.
struct Confusion {
    Confusion(const Problem& problem, const Labels& labels);

    int at(int truth, int given) const;
    /// A row for each true class, and a column for each label given.
    std::string toCsv() const;

    Classes classes;
    std::vector<int> truths;                  ///< Queries of each class.
    std::vector<int> givens;                  ///< Queries that were given each label, of known class or not.
    std::map<std::pair<int, int>, int> cells; ///< Those that are not 0.
};

/// A class name as a CSV field. Unlike csvText(), it leaves -1 a number.
std::string csvLabel(const std::string& name);

} // namespace framerace
