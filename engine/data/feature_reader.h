#pragma once

// The numbers of a sheet as features: missing values, scaling, and the rows that the back ends get.

#include "engine/data/columns.h"
#include "engine/data/problem.h"

namespace framerace {

class FeatureReader {
public:
    /// Keeps references to all of these.
    FeatureReader(Sheet& sheet, Encoding& encoding, const Params& params, const std::stop_token& stop);

    /// The rows that lack nothing, or whose gaps are to be filled. Throws InputError unless the others are to
    /// be dropped.
    std::vector<int> usableRows(bool needsLabel);

    /// Gives the encoding the means and the scaling of these rows, as far as the parameters ask for them.
    void learnScaling(const std::vector<int>& rows);

    /// LIBSVM text that is mostly zeros stays sparse, if doubles are asked for. The labels are left empty.
    Rows makeRows(const std::vector<int>& rows, Precision precision, HostMemory memory) const;

private:
    /// Calls `take(feature, value)` for the features from `first` to `end`, except those that LIBSVM text
    /// leaves out. The value is that before scaling, and is not finite if it is missing.
    void forValues(int row, int first, int end, const auto& take) const;
    double filled(int feature, double value) const;
    /// The value filled in and scaled. Throws InputError if T cannot hold it.
    template <typename T>
    T scaled(int row, int feature, double value) const;

    /// The column that keeps a row from being used, or -1.
    int findGap(int row, bool needsLabel) const;
    void learnBlock(const std::vector<int>& rows, int first, int end);
    template <typename T>
    void fillInFull(Matrix<T>& values, const std::vector<int>& rows) const;
    std::optional<SparseMatrix> sparseRows(const std::vector<int>& rows) const;

    Sheet& m_sheet;
    Table& m_table;
    Encoding& m_encoding;
    const Params& m_params;
    const std::stop_token& m_stop;
    const std::string& m_missing;
};

} // namespace framerace
