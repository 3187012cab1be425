#include "engine/run/python_tables.h"

#include "engine/data/data_file.h"
#include "engine/data/fields.h"
#include "engine/data/query_columns.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

namespace framerace {

namespace {

/// True if the file is text whose rows follow each other, and whose features are all numbers.
bool isPlain(const Sheet& sheet, const std::string& input) {
    const Table& table = sheet.table;
    if (table.arrayField || table.dropped || table.unlabelled ||
        (!isSampleName(input) && readFile(input) != table.text &&
         readFile(input) != "\xEF\xBB\xBF" + std::string(table.text)))
        return false;
    if (table.sparse)
        return std::none_of(table.pairs.view().values,
                            table.pairs.view().values + table.pairs.view().entries(), isMissing);
    if (table.records.back().line - table.records.front().line + 1 != table.rows() ||
        std::ssize(splitFields(table.records.front().text, table.delimiter)) != table.columns())
        return false;
    for (int row = 0; row < table.rows(); ++row)
        for (const int column : sheet.sources)
            if (column < 0 || !std::isfinite(table.cell(row, column)))
                return false;
    return true;
}

/// Such as "0:64" or "[0, 2, 5]".
std::string columnsText(const std::vector<int>& columns) {
    const bool adjacent =
        std::ranges::adjacent_find(columns, [](int a, int b) { return b != a + 1; }) == columns.end();
    return adjacent ? fmt::format("{}:{}", columns.front(), columns.back() + 1)
                    : fmt::format("[{}]", fmt::join(columns, ", "));
}

/// Reads the features into `rows`, and the labels into `labels` unless that is empty.
std::string readingOf(PythonScript& script, const Sheet& sheet, const std::string& input,
                      const std::string& rows, const std::string& labels) {
    const Table& table = sheet.table;
    const Encoding& encoding = script.data().problem().encoding;
    const std::string path = pythonPath(input, "csv");
    if (table.sparse) {
        script.addImport("sklearn.datasets", "load_svmlight_file");
        const bool staysSparse =
            script.data().problem().queries.isSparse() && script.params().choice("scale") == "none";
        return pythonCall(rows + ", " + (labels.empty() ? "_" : labels) + " = load_svmlight_file",
                          {path, fmt::format("n_features={}", encoding.dimensions()),
                           encoding.firstIndex == 0 ? "zero_based=True" : "zero_based=False"}) +
               (staysSparse ? "" : fmt::format("\n{0} = {0}.toarray()", rows));
    }
    script.addImport("pandas as pd");
    std::vector<std::string> arguments{path, "header=None"};
    if (const int above = table.records.front().line - 1; above > 0)
        arguments.push_back(fmt::format("skiprows={}", above));
    if (table.delimiter != ',')
        arguments.push_back("sep=" +
                            (table.delimiter == ' ' ? R"(r"\s+")" : pythonString({&table.delimiter, 1})));
    if (table.decimalComma)
        arguments.insert(arguments.end(), {R"(decimal=",")", R"(thousands=".")"});
    if (!labels.empty() && !encoding.classes.numeric)
        arguments.insert(arguments.end(), {"skipinitialspace=True", "keep_default_na=False"});
    return pythonCall("table = pd.read_csv", arguments, {R"(float_precision="round_trip")"}) +
           fmt::format("\n{} = table.iloc[:, {}].to_numpy(float)", rows, columnsText(sheet.sources)) +
           (labels.empty() ? "" : fmt::format("\n{} = table.iloc[:, {}].to_numpy()", labels, sheet.label));
}

std::string splitting(PythonScript& script) {
    script.addImport("sklearn.model_selection", "train_test_split");
    const bool shuffled = script.params().choice("split") == "shuffled";
    if (shuffled)
        script.addNote(
            "scikit-learn holds back other rows than Framerace does, so the accuracy differs a little.");
    return pythonCall("train, queries, labels, truth = train_test_split",
                      {"rows", "row_labels",
                       fmt::format("test_size={}", script.data().problem().queries.count()),
                       shuffled ? "random_state=" + script.literal("seed") : "shuffle=False"});
}

/// Empty if a file is not plain.
std::vector<std::string> readingOfFiles(PythonScript& script, const Job& job, const std::stop_token& stop) {
    const Problem& problem = script.data().problem();
    const auto tableOf = [&](const std::string& input) {
        return readTable(readDataFile(input, stop), job.params, stop);
    };
    const std::string& trainInput = problem.split ? job.input : job.params.text("train");
    Encoding encoding = problem.model ? problem.encoding : Encoding();
    std::optional<Sheet> training;
    std::vector<std::string> lines;
    if (!problem.model) {
        training = arrangeTraining(tableOf(trainInput), job.params, encoding);
        const bool wordsInSparseText = training->table.sparse && !problem.encoding.classes.numeric;
        if (!isPlain(*training, trainInput) || wordsInSparseText)
            return {};
        lines.push_back(readingOf(script, *training, trainInput, problem.split ? "rows" : "train",
                                  problem.split ? "row_labels" : "labels"));
    }
    if (problem.split) {
        lines.push_back(splitting(script));
    } else {
        const Sheet queries =
            arrangeQueries(tableOf(job.input), job.params, encoding, training ? &*training : nullptr);
        if (!isPlain(queries, job.input))
            return {};
        lines.push_back(readingOf(script, queries, job.input, "queries", ""));
    }
    lines.emplace_back(problem.model ? "result = classify(queries)"
                                     : "result = classify(train, labels, queries)");
    return lines;
}

} // namespace

std::string pythonPath(const std::string& input, const std::string& extension) {
    return pythonString(
        isSampleName(input)
            ? dataPath(fmt::format("samples/{}.{}", input.substr(samplePrefix.size()), extension))
            : std::filesystem::absolute(input).string());
}

void addPythonScaling(PythonScript& script) {
    const std::string& scale = script.params().choice("scale");
    if (script.params().real("divide-by") > 0) {
        if (script.data().problem().model)
            throw ParamError(Message::of({ParamRef{"divide-by"}, " cannot be copied together with a model"}));
        script.addStep(
            fmt::format("train, queries = train / {0}, queries / {0}", script.literal("divide-by")));
    }
    if (scale == "none" || script.data().problem().model)
        return;
    script.addStep("low, span = train.min(axis=0), train.max(axis=0) - train.min(axis=0)");
    script.addStep(scale == "standard" ? "offset, divisor = train.mean(axis=0), train.std(axis=0)"
                   : scale == "0..1"   ? "offset, divisor = low, span"
                                       : "offset, divisor = low + span / 2, span / 2");
    script.addStep("divisor[span == 0] = 1");
    script.addStep("train, queries = (train - offset) / divisor, (queries - offset) / divisor");
}

std::vector<std::string> pythonTableReading(PythonScript& script, const Job& job,
                                            const std::stop_token& stop) {
    const Problem& problem = script.data().problem();
    const auto isFile = [](const std::string& input) {
        return input.empty() || isSampleName(input) || std::filesystem::is_regular_file(input);
    };
    if (job.input == generatedInput || !isFile(job.input) || !isFile(job.params.text("train"))) {
        script.addNote("The rows are generated or come from no file here, so call classify() with your own.");
        return {};
    }
    const bool cut = std::ranges::any_of(std::array{"references", "queries", "dimensions", "classes"},
                                         [&](const char* id) { return job.params.integer(id) > 0; });
    PythonScript withReading = script;
    std::vector<std::string> lines;
    if (!cut && !problem.encoding.hasCategories() && !problem.dropped &&
        job.params.choice("missing") != "drop")
        lines = readingOfFiles(withReading, job, stop);
    if (lines.empty())
        script.addNote(
            "Framerace unpacked, repaired or cut these rows, which the code does not repeat. Read them "
            "yourself, and call classify().");
    else
        script = withReading;
    return lines;
}

} // namespace framerace
