#pragma once

// Which columns of a file of queries are those of the training rows.

#include "engine/data/columns.h"

namespace framerace {

/// Finds the encoding's columns in a file of queries. LIBSVM text may bring features that the training rows
/// lack; then the encoding grows, and `training` with it if there is one.
Sheet arrangeQueries(Table table, const Params& params, Encoding& encoding, Sheet* training);

} // namespace framerace
