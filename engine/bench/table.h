#pragma once

#include "engine/bench/results.h"

namespace framerace::bench {

inline constexpr const char* backendColumn = "Back end";

/// Plain text in rows and columns.
struct Table {
    struct Column {
        std::string title;
        bool numeric = false; ///< Aligned to the right.
        std::string help;

        bool operator==(const Column&) const = default;
    };
    struct Row {
        std::vector<std::string> cells;
        std::string backend; ///< For its colour; may be empty.
        std::string note;    ///< Why it is empty or special.
        bool alarming = false;

        bool operator==(const Row&) const = default;
    };

    std::vector<Column> columns;
    std::vector<Row> rows;

    void dropEmptyColumns();
};

enum class Detail {
    Brief, ///< Times and speedups of the measured points.
    Full,  ///< Every point, with phases, throughput, bandwidth and energy.
};

/// A row for each point. `baseline` is as for speedupOf().
Table tableOf(const Results& results, Detail detail, const std::string& baseline = {});

/// For a paper: a row for each setting, a column for each back end, and one speedup.
Table summaryOf(const Results& results, const std::string& baseline);
/// What the columns of that table hold, and what the speedup is over.
std::string describeSummary(const Results& results, const std::string& baseline);

/// Aligned for a terminal.
std::string toText(const Table& table);

} // namespace framerace::bench
