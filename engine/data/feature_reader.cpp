#include "engine/data/feature_reader.h"

#include "engine/data/fields.h"
#include "engine/data/generate.h"
#include "engine/data/libsvm_text.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace {

namespace {

Remedy dropping() {
    return {{"missing", "drop"}, "leaves such rows out"};
}

/// Of one feature over the training rows.
struct Sums {
    double zeros = 0; ///< The rows of LIBSVM text that leave it out.
    double total = 0;
    double count = 0;
    double squares = 0;
    double low = INFINITY;
    double high = -INFINITY;

    double mean() const { return total / std::max(count + zeros, 1.0); }
    void spread(double value, double times = 1) {
        squares += times * (value - mean()) * (value - mean());
        low = std::min(low, value);
        high = std::max(high, value);
    }
};

} // namespace

FeatureReader::FeatureReader(Sheet& sheet, Encoding& encoding, const Params& params,
                             const std::stop_token& stop)
    : m_sheet(sheet),
      m_table(sheet.table),
      m_encoding(encoding),
      m_params(params),
      m_stop(stop),
      m_missing(params.choice("missing")) {}

void FeatureReader::forValues(int row, int first, int end, const auto& take) const {
    if (m_table.sparse) {
        const SparseRow pairs = m_table.pairs.view().row(row);
        for (int entry = 0; entry < pairs.size; ++entry)
            if (const int feature = pairs.indices[entry] + m_sheet.shift; feature >= first && feature < end)
                take(feature, pairs.values[entry]);
        return;
    }
    for (int feature = first; feature < end; ++feature) {
        const int column = m_sheet.sources[feature];
        const double cell = column < 0 ? 0 : m_table.cell(row, column);
        const auto& category = m_encoding.feature(feature).category;
        take(feature, !category || isMissing(cell) ? cell : m_table.field(row, column) == *category ? 1 : 0);
    }
}

double FeatureReader::filled(int feature, double value) const {
    return std::isfinite(value) ? value : m_missing == "mean" ? m_encoding.feature(feature).fill : 0;
}

template <typename T>
T FeatureReader::scaled(int row, int feature, double value) const {
    const Feature& own = m_encoding.feature(feature);
    const double result = (filled(feature, value) - own.offset) / own.divisor;
    if (!(std::abs(result) <= std::numeric_limits<T>::max()))
        m_table.refuse(row, m_sheet.sourceOf(feature),
                       {"the number is too large to compute with", {{{"divide-by"}, "scales it down"}}});
    return static_cast<T>(result);
}

int FeatureReader::findGap(int row, bool needsLabel) const {
    if (needsLabel && isMissing(m_table.cell(row, m_sheet.label))) {
        if (m_missing == "refuse")
            m_table.refuse(row, m_sheet.label, {"the label is missing", {dropping()}});
        return m_sheet.label;
    }
    int gap = -1;
    forValues(row, 0, m_encoding.dimensions(), [&](int feature, double value) {
        if (std::isfinite(value) || gap >= 0)
            return;
        const int column = m_sheet.sourceOf(feature);
        if (isText(value) && m_params.choice("text") != "missing")
            m_table.refuse(row, column,
                           {fmt::format("'{}' is not a number", excerpt(m_table.field(row, column))),
                            {textAsMissing()}});
        if (m_missing == "refuse")
            m_table.refuse(row, column,
                           {"the value is missing",
                            {dropping(),
                             {{"missing", "mean"}, "fills in the mean"},
                             {{"missing", "zero"}, "fills in 0"}}});
        if (m_missing == "drop")
            gap = column;
    });
    return gap;
}

std::vector<int> FeatureReader::usableRows(bool needsLabel) {
    std::vector<int> rows(m_table.rows());
    const std::size_t width = (m_table.cells.size() + m_table.pairs.view().entries()) / rows.size();
    forBlocks(m_table.rows(), width, m_stop, [&](int first, int end) {
        for (int row = first; row < end; ++row)
            rows[row] = findGap(row, needsLabel) < 0 ? row : -1;
    });
    if (const auto gone = static_cast<std::int64_t>(std::erase(rows, -1)); gone > 0) {
        m_table.dropped = true;
        m_table.notes.emplace_back(
            fmt::format("{}: left out {} with missing values", m_table.name, counted(gone, "row", "rows")));
    }
    if (rows.empty())
        m_table.refuse(
            0, findGap(0, needsLabel),
            {"the value is missing, and every other row lacks one too",
             {{{"ignore-columns"}, "leaves out columns"}, {{"label-column"}, "names that of the labels"}}});
    return rows;
}

void FeatureReader::learnBlock(const std::vector<int>& rows, int first, int end) {
    const auto count = static_cast<double>(rows.size());
    std::vector<Sums> sums(end - first, {.zeros = count});
    const auto forAll = [&](const auto& take) {
        for (const int row : rows) {
            throwIfStopped(m_stop);
            forValues(row, first, end,
                      [&](int feature, double value) { take(sums[feature - first], feature, value); });
        }
    };
    forAll([&](Sums& sum, int /*feature*/, double value) {
        --sum.zeros;
        sum.total += std::isfinite(value) ? value : 0;
        sum.count += std::isfinite(value) || m_missing == "zero" ? 1 : 0;
    });
    for (int feature = first; feature < end && m_missing == "mean"; ++feature)
        m_encoding.features[feature].fill = sums[feature - first].mean();
    const std::string& scale = m_params.choice("scale");
    if (scale == "none")
        return;
    forAll([&](Sums& sum, int feature, double value) { sum.spread(filled(feature, value)); });
    for (int index = first; index < end; ++index) {
        Sums& sum = sums[index - first];
        if (sum.zeros > 0)
            sum.spread(0, sum.zeros);
        Feature& feature = m_encoding.features[index];
        const double range = sum.high - sum.low;
        const double deviation = std::sqrt(sum.squares / count);
        feature.offset = range == 0 || scale == "0..1" ? sum.low
                         : scale == "standard"         ? sum.mean()
                                                       : sum.low + range / 2;
        const double divisor = scale == "standard" ? deviation : scale == "0..1" ? range : range / 2;
        feature.divisor = range > 0 && divisor > 0 ? divisor : 1;
    }
}

void FeatureReader::learnScaling(const std::vector<int>& rows) {
    const bool scales = m_params.choice("scale") != "none";
    if (!scales && m_missing != "mean")
        return;
    if (m_encoding.dimensions() > maxDimensions + 1)
        throw ParamError(Message::of(
            {m_table.name + ": ", scales ? ParamRef{"scale"} : ParamRef{"missing", "mean"},
             fmt::format(" takes at most {}, and there are {}", counted(maxDimensions, "feature", "features"),
                         counted(m_encoding.dimensions(), "feature", "features"))},
            {{{"dimensions"}, "keeps only the first ones"}}));
    m_encoding.listAll();
    if (m_table.sparse) // Each block would walk over all pairs.
        learnBlock(rows, 0, m_encoding.dimensions());
    else
        forBlocks(m_encoding.dimensions(), std::min<std::size_t>(rows.size(), 4096), m_stop,
                  [&](int first, int end) { learnBlock(rows, first, end); });
}

template <typename T>
void FeatureReader::fillInFull(Matrix<T>& values, const std::vector<int>& rows) const {
    forBlocks(values.rows(), values.columns(), m_stop, [&](int first, int end) {
        for (int at = first; at < end; ++at) {
            T* row = values.row(at);
            for (int feature = 0; m_table.sparse && feature < values.columns(); ++feature)
                row[feature] = scaled<T>(rows[at], feature, 0);
            forValues(rows[at], 0, values.columns(),
                      [&](int feature, double value) { row[feature] = scaled<T>(rows[at], feature, value); });
        }
    });
}

std::optional<SparseMatrix> FeatureReader::sparseRows(const std::vector<int>& rows) const {
    const int dimensions = m_encoding.dimensions();
    const int count = static_cast<int>(rows.size());
    const SparseView pairs = m_table.pairs.view();
    std::vector<int> moved; // The features whose zeros the scaling turns into other numbers.
    for (int feature = 0; feature < std::ssize(m_encoding.features); ++feature)
        if (m_encoding.features[feature].offset != 0)
            moved.push_back(feature);
    std::size_t most = rows.size() * moved.size();
    for (const int row : rows)
        most += pairs.row(row).size;
    if (!isMostlyZeros(count, dimensions, most))
        return std::nullopt;
    if (count == pairs.rows && m_sheet.shift == 0 && pairs.columns <= dimensions && !m_encoding.scaled() &&
        std::none_of(pairs.values, pairs.values + pairs.entries(), isMissing))
        return m_table.pairs.widened(dimensions);

    SparseMatrix::Entries entries;
    entries.reserve(most);
    for (const int row : rows) {
        throwIfStopped(m_stop);
        auto next = moved.begin();
        const auto addMovedBefore = [&](int feature) {
            for (; next != moved.end() && *next <= feature; ++next)
                if (*next < feature)
                    entries.add(*next, scaled<double>(row, *next, 0));
        };
        forValues(row, 0, dimensions, [&](int feature, double value) {
            addMovedBefore(feature);
            entries.add(feature, scaled<double>(row, feature, value));
        });
        addMovedBefore(dimensions);
        entries.endRow();
    }
    return SparseMatrix(std::move(entries), dimensions);
}

Rows FeatureReader::makeRows(const std::vector<int>& rows, Precision precision, HostMemory memory) const {
    const int count = static_cast<int>(rows.size());
    Rows made;
    if (const auto sparse =
            m_table.sparse && precision == Precision::Double ? sparseRows(rows) : std::nullopt) {
        made.sparse = *sparse;
    } else {
        if (m_table.sparse)
            requireFullRows(m_table, precision == Precision::Double);
        made = allocateRows(count, m_encoding.dimensions(), precision, memory, m_table.name);
        fillInFull(made.floats, rows);
        fillInFull(made.doubles, rows);
    }
    for (const int row : rows)
        made.lines.push_back(m_table.records[row].line);
    return made;
}

} // namespace framerace
