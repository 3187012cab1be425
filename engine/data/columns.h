#pragma once

// Which columns of a file are the features and the label.

#include "engine/data/table.h"
#include "engine/model/encoding.h"

namespace framerace {

/// A table whose columns have been given their meaning.
struct Sheet {
    Table table;
    int label = -1;           ///< The table's column, or -1 if it has no labels.
    std::vector<int> sources; ///< The table's column for each feature, or -1 where the feature is 0.
};

/// Chooses the columns of a training file, and fills in the encoding's columns and features.
Sheet arrangeTraining(Table table, const Params& params, Encoding& encoding);

/// Finds the encoding's columns in a file of queries. LIBSVM text may bring features that the training rows
/// lack; then the encoding grows, and `training` with it if there is one.
Sheet arrangeQueries(Table table, const Params& params, Encoding& encoding, Sheet* training);

/// Leaves a note if two of the column's words look like one, such as "Male" and "MALE".
void noteLookalikes(Table& table, int column, const std::vector<std::string>& words);

} // namespace framerace
