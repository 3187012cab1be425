#pragma once

// What LIBSVM's tools need besides a model that was trained on scaled rows, or on a table.

#include "engine/model/operand.h"

namespace framerace {

/// The queries as LIBSVM text, scaled as the model takes them. A label is the class's number in the model, or
/// 0 if it is unknown.
std::string formatQueries(const Problem& problem);

/// The scaling as a range file for `svm-scale -r`.
std::string formatRangeFile(const Encoding& encoding);

/// True if `svm-predict` would give wrong labels for rows as they stand in the training file.
bool needsScaledRows(const Encoding& encoding);

} // namespace framerace
