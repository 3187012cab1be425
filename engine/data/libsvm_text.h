#pragma once

#include "engine/data/table.h"

namespace framerace {

/// True if most of the first records are a label and pairs such as 3:0.25.
bool looksLikeLibsvm(const std::vector<Record>& records);

/// Fills the table's cells from its records. Throws InputError, before allocating if they would be too many.
void readLibsvm(Table& table, const Params& params, const std::stop_token& stop);

} // namespace framerace
