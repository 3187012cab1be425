#include "engine/algorithms/tuning/divisible_rows.h"

#include "engine/data/data_file.h"
#include "engine/data/feature_reader.h"
#include "engine/data/generate.h"

namespace framerace {

namespace {

/// Keeps the file's table, so that each division is filled in and scaled from the numbers as they were read.
class DivisibleRows final : public Divisible {
public:
    DivisibleRows(DataRequest request, Params params, Precision precision)
        : m_params(std::move(params)), m_precision(precision), m_stop(request.stop) {
        request.trainingOnly = true;
        Problem whole = loadProblem(request, m_params, precision);
        const std::string& trainFile = m_params.text("train");
        if (!request.file && !trainFile.empty())
            whole.queries = {}; // They are random.
        if (request.file || !trainFile.empty())
            readSheet(trainFile.empty() ? *request.file : readDataFile(trainFile, m_stop), whole);
        m_whole = std::move(whole);
    }

    const Data& whole() const override { return m_whole; }

    Problem divide(const std::vector<int>& training, const std::vector<int>& queries) override {
        const Problem& whole = m_whole.problem();
        Problem part{.encoding = whole.encoding, .queryOnlyFeatures = whole.queryOnlyFeatures};
        if (m_sheet) {
            FeatureReader reader(*m_sheet, part.encoding, m_params, m_stop);
            reader.learnScaling(picked(m_tableRows, training));
            part.training = reader.makeRows(picked(m_tableRows, training), m_precision, HostMemory::Pageable);
            part.queries = reader.makeRows(picked(m_tableRows, queries), m_precision, HostMemory::Pageable);
        } else {
            part.training = copyOfGenerated(training);
            part.queries = copyOfGenerated(queries);
        }
        part.training.labels = picked(whole.training.labels, training);
        part.queries.labels = picked(whole.training.labels, queries);
        return part;
    }

private:
    static std::vector<int> picked(const std::vector<int>& values, std::vector<int> places) {
        for (int& place : places)
            place = values[place];
        return places;
    }

    void readSheet(const DataFile& file, const Problem& whole) {
        Encoding own;
        m_sheet = arrangeTraining(readTable(file, m_params, m_stop), m_params, own);
        m_sheet->shift += own.firstIndex - whole.encoding.firstIndex;
        int row = 0;
        for (const int line : whole.training.lines) {
            while (m_sheet->table.records.at(row).line != line)
                ++row;
            m_tableRows.push_back(row++);
        }
    }

    Rows copyOfGenerated(const std::vector<int>& places) const {
        const Problem& whole = m_whole.problem();
        Rows rows = allocateRows(static_cast<int>(places.size()), whole.dimensions(), m_precision,
                                 HostMemory::Pageable, "a fold");
        const auto fill = [&](auto& to, const auto& from) {
            for (int row = 0; row < to.rows(); ++row)
                std::copy_n(from.row(places[row]), to.columns(), to.row(row));
        };
        fill(rows.floats, whole.training.floats);
        fill(rows.doubles, whole.training.doubles);
        return rows;
    }

    Params m_params;
    Precision m_precision;
    std::stop_token m_stop;
    Data m_whole;
    std::optional<Sheet> m_sheet; ///< Unless the rows are generated.
    std::vector<int> m_tableRows; ///< Of each training row.
};

} // namespace

Tuning dataSetTuning(Precision precision) {
    return {.loadDivisible =
                [precision](const DataRequest& request, const Params& params) {
                    return std::make_unique<DivisibleRows>(request, params, precision);
                },
            .seedParam = "seed"};
}

} // namespace framerace
