#pragma once

#include "engine/data/table.h"

namespace framerace {

/// Fills the table from a .npy, .npz or .fvecs file. Returns false if the file is none. Throws InputError.
bool readArrays(Table& table, const DataFile& file, const Params& params, const std::stop_token& stop);

} // namespace framerace
