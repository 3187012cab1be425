#pragma once

#include "engine/data/table.h"

namespace framerace {

struct Layout {
    int columns = 0;
    int filledColumns = 0; ///< Fewer if the rows end in delimiters, which any one of them may then lack.
    bool startsWithNumber = false;
};

/// Works out how delimited text is laid out, as far as the parameters leave it open. Sets the table's
/// delimiter, decimal mark and header, and takes the header and the titles out of its records.
Layout takeLayout(Table& table, const Params& params, const std::stop_token& stop);

} // namespace framerace
