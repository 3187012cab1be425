#include "engine/data/libsvm_export.h"

#include "engine/data/table.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace {

std::string formatQueries(const Problem& problem) {
    const Rows& rows = problem.queries;
    std::string text;
    const auto out = std::back_inserter(text);
    const auto add = [&](int feature, auto value) {
        if (value != 0)
            fmt::format_to(out, " {}:{}", feature + problem.encoding.firstIndex, value);
    };
    for (int index = 0; index < rows.count(); ++index) {
        fmt::format_to(out, "{}",
                       rows.labels.empty() || rows.labels[index] == unknownLabel ? 0 : rows.labels[index]);
        for (int feature = 0; feature < rows.floats.columns(); ++feature)
            add(feature, rows.floats.row(index)[feature]);
        const SparseRow row = rows.floats.rows() > 0 ? SparseRow() : rows.view().row(index);
        for (int entry = 0; entry < row.size; ++entry)
            add(row.column(entry), row.values[entry]);
        text += '\n';
    }
    return text;
}

std::string formatRangeFile(const Encoding& encoding) {
    if (encoding.dimensions() > maxDimensions || encoding.firstIndex == 0)
        throw InputError(fmt::format(
            "a range file holds the indices from 1 to {}, and these rows have others", maxDimensions));
    // svm-scale maps each feature's two values to 0 and 1 and goes on in a line beyond them, so this one form
    // holds every kind of scaling.
    std::string text = "x\n0 1\n";
    for (int index = 0; index < encoding.dimensions(); ++index) {
        const Feature& feature = encoding.feature(index);
        fmt::format_to(std::back_inserter(text), "{} {} {}\n", index + 1, feature.offset,
                       feature.offset + feature.divisor);
    }
    return text;
}

bool needsScaledRows(const Encoding& encoding) {
    return encoding.scaled() || encoding.hasCategories();
}

} // namespace framerace
