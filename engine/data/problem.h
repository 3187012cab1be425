#pragma once

// Makes the Problem that classifiers work on, from files or from random numbers.

#include "engine/model/algorithm.h"

namespace framerace {

enum class Precision {
    Float,
    Double, ///< Exactly as parsed, unless scaled.
};

/// Reads the request's file, or without one generates rows. If the parameters name a training file, or there
/// is the Encoding of a `model`, all its rows are queries; otherwise it is split. Only the queries get the
/// request's kind of memory. Throws InputError, naming the file, the line, the column and what would help.
Problem loadProblem(const DataRequest& request, const Params& params, Precision precision,
                    const std::optional<Encoding>& model = {});

/// Appends the parameters that loadProblem() reads to the algorithm's own, and sets its `input`, `sample`,
/// `items`, `generatedSweep`, `advise`, `dataParams` and `loadData`. An algorithm with model files then
/// replaces `loadData`, and adds to `dataParams`.
void addDataSets(Algorithm& algorithm, Precision precision);

} // namespace framerace
