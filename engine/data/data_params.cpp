// The parameters that all classifiers share.

#include "engine/data/advice.h"
#include "engine/data/data_file.h"
#include "engine/data/problem.h"
#include "engine/data/table.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <filesystem>

namespace framerace {

namespace {

using namespace std::string_literals;

constexpr int maxRows = 1 << 30;
constexpr int maxClasses = 1 << 16;

/// Reading it takes the other parameters, so this only makes sure that it is there.
std::string describeFile(const std::string& input) {
    if (std::ranges::count(dataSamples(), input) > 0)
        return "Comes with the program";
    std::error_code unknown;
    const auto bytes = std::filesystem::file_size(input, unknown);
    if (!std::filesystem::is_other(input, unknown))
        readFile(input, 1);
    return counted(unknown ? 0 : static_cast<std::int64_t>(bytes), "byte", "bytes");
}

ParamSpec choice(const char* id, const char* label, const char* help, std::vector<std::string> choices) {
    return {.id = id, .label = label, .help = help, .defaultValue = choices.front(), .choices = choices};
}

ParamSpec size(const char* id, const char* label, const char* singular, const char* help, double max,
               double sliderMax) {
    return {.id = id,
            .label = label,
            .help = help,
            .defaultValue = 0,
            .max = max,
            .sliderMax = sliderMax,
            .logarithmic = true,
            .unset = "auto",
            .singular = singular};
}

std::vector<ParamSpec> rowParams() {
    return {
        {.id = "train",
         .label = "Training file",
         .help =
             "The labelled rows to learn from; every row of the input is then a query. Without it, the input "
             "is split.",
         .defaultValue = ""s,
         .files = {"Data sets (*.csv *.tsv *.tab *.txt *.data *.dat *.libsvm *.svm *.scale *.train *.test "
                   "*.arff *.npy *.npz *.fvecs *.gz *.bz2 *.xz *.zst *.zip)",
                   dataSamples, describeFile},
         .unset = "none"},
        choice(
            "scale", "Scale features",
            "Brings each feature of the training rows to this range, or to mean 0 and deviation 1. Queries "
            "are scaled by the same amounts.",
            {"none", "0..1", "-1..1", "standard"})};
}

std::vector<ParamSpec> readingParams() {
    return {
        {.id = "label-column",
         .label = "Label column",
         .help = "A name from the header, a number from 1, or one from -1 backwards. Unless given, it is the "
                 "one headed label, class or target, or else the last. For a model's queries or an array, "
                 "'none' says that there are only features.",
         .defaultValue = ""s,
         .unset = "auto"},
        {.id = "ignore-columns",
         .label = "Ignore columns",
         .help = "Names, numbers and ranges, such as id,3,5-7.",
         .defaultValue = ""s,
         .unset = "none"},
        choice("missing", "Missing values",
               "Refuse them, drop their rows, or fill in the mean of the training rows, or zero.",
               {"refuse", "drop", "mean", "zero"}),
        choice(
            "text", "Text among features",
            "Refuse it, ignore its columns, make a feature of 0 or 1 for each word, or take it for a missing "
            "value.",
            {"refuse", "ignore", "one-hot", "missing"}),
        choice("ragged", "Ragged rows",
               "Rows with another number of fields: refuse them, drop them, or pad short ones with missing "
               "values.",
               {"refuse", "drop", "pad"}),
        choice("header", "Header", "Whether a row names the columns.", {"auto", "yes", "no"}),
        choice("delimiter", "Delimiter", "What parts the columns.",
               {"auto", "comma", "semicolon", "tab", "space", "pipe"}),
        choice("decimal", "Decimal mark", "The other of the two may group thousands.",
               {"auto", "point", "comma"}),
        {.id = "encoding",
         .label = "Text encoding",
         .help = "That of files which are not UTF-8 and have no byte-order mark, such as Shift_JIS or "
                 "windows-1251. Unless given, they are read as Windows-1252, with a note.",
         .defaultValue = ""s,
         .unset = "auto"},
        {.id = "skip-rows",
         .label = "Skip lines",
         .help = "Lines to pass over at the top. Titles are mostly found without it.",
         .defaultValue = 0,
         .max = maxRows,
         .sliderMax = 20},
        {.id = "divide-by",
         .label = "Divide features by",
         .help = "Divides every feature by this number, such as 255 for pixels.",
         .defaultValue = 0.0,
         .max = 1e12,
         .sliderMax = 256,
         .unset = "off"},
        {.id = "sort-indices",
         .label = "Sort indices",
         .help = "Accepts the pairs of a line of LIBSVM text in any order.",
         .defaultValue = false}};
}

std::vector<ParamSpec> sizeParams() {
    return {{.id = "test-share",
             .label = "Share of queries",
             .help = "The share of the input's rows that is held back as queries when it is split; a quarter "
                     "unless given.",
             .defaultValue = 0.0,
             .max = 0.99,
             .step = 0.05,
             .unset = "auto"},
            choice("split", "Split", "Hold back rows at random, or the last ones.", {"shuffled", "ordered"}),
            {.id = "seed",
             .label = "Seed",
             .help = "Of the split, and of generated rows.",
             .defaultValue = 1,
             .max = std::numeric_limits<int>::max(),
             .sliderMax = 100},
            size("references", "Training rows", "training row",
                 "How many to generate (4,096), or to keep of a file's (all).", maxRows, 1 << 20),
            size("queries", "Queries", "query", "How many to generate (1,024), or to keep of a file's (all).",
                 maxRows, 1 << 16),
            size("dimensions", "Features", "feature",
                 "How many to generate (16), or to keep of a file's first (all).", maxDimensions, 1 << 10),
            size("classes", "Classes", "class",
                 "How many to generate (4), or to keep of a file's lowest (all).", maxClasses, 64)};
}

} // namespace

void addDataSets(Algorithm& algorithm, Precision precision) {
    const auto add = [&](std::vector<ParamSpec> specs, const char* group) {
        for (ParamSpec& spec : specs) {
            spec.group = group;
            algorithm.dataParams.push_back(spec.id);
            algorithm.params.push_back(std::move(spec));
        }
    };
    add(rowParams(), "");
    add(readingParams(), "Reading the file");
    add(sizeParams(), "Split and size");
    algorithm.input = InputKind::Table;
    algorithm.sample = dataSamples().front();
    algorithm.items = "queries";
    algorithm.generatedSweep = {"references", {"64", "256", "1024", "4096", "16384"}};
    algorithm.advise = [](const Data& data, const Params& params) {
        return scalingAdvice(data.problem(), params);
    };
    algorithm.loadData = [precision](const DataRequest& request, const Params& params) {
        return loadProblem(request, params, precision);
    };
}

} // namespace framerace
