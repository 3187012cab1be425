#pragma once

#include "engine/data/table.h"

namespace framerace {

/// True if most of the first records are a label and pairs such as 3:0.25.
bool looksLikeLibsvm(const std::vector<Record>& records);

/// Fills the table's labels and pairs from its records. Throws InputError.
void readLibsvm(Table& table, const Params& params, const std::stop_token& stop);

/// Throws InputError, naming the highest index, if the rows would be too large with their zeros filled in.
/// `couldBeSparse` says that only the scaling asks for that.
void requireFullRows(const Table& table, bool couldBeSparse);

} // namespace framerace
