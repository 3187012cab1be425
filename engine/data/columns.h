#pragma once

// Which columns of a file are the features and the label.

#include "engine/data/table.h"
#include "engine/model/encoding.h"

#include <set>

namespace framerace {

/// A table whose columns have been given their meaning.
struct Sheet {
    Table table;
    int label = -1;           ///< The table's column, or -1 if it has no labels.
    std::vector<int> sources; ///< The table's column for each feature, or -1 where the feature is 0.
    int shift = 0; ///< Takes the place of `sources` for LIBSVM text: the feature of the table's first index.

    int sourceOf(int feature) const { return table.sparse ? feature - shift + 1 : sources[feature]; }
};

/// Chooses the columns of a training file, and fills in the encoding's columns and features.
Sheet arrangeTraining(Table table, const Params& params, Encoding& encoding);

/// The numbers from 0 to below `count`.
std::vector<int> firstColumns(std::size_t count);

/// All but the empty columns that a spreadsheet leaves, and the row numbers that pandas and R put first.
std::vector<int> columnsWithData(Table& table);

/// The column with this name in the header, or -1. An exact match comes before one in another case.
int findName(const Table& table, const std::string& name);

/// The column that the parameters name, or else the one headed label, class or target, or else the last.
int findLabel(Table& table, const std::vector<int>& columns, const Params& params);

/// Reads a list such as "id,3,5-7".
std::set<int> ignoredColumns(const Table& table, const std::vector<int>& columns, const std::string& list);

/// Makes features of the columns that are neither the label nor left out.
void chooseFeatures(Sheet& sheet, const std::vector<int>& columns, const Params& params,
                    std::vector<Feature>& features);

/// Leaves a note if two of the column's words look like one, such as "Male" and "MALE".
void noteLookalikes(Table& table, int column, const std::vector<std::string>& words);

} // namespace framerace
