#include "engine/data/problem.h"

#include "engine/data/data_file.h"
#include "engine/data/fields.h"
#include "engine/data/generate.h"
#include "engine/data/labels.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <numeric>

namespace framerace {

namespace {

constexpr double usualTestShare = 0.25;

Remedy dropping() {
    return {{"missing", "drop"}, "leaves such rows out"};
}

/// Rows of a sheet, with their labels if they have any.
struct Selection {
    std::vector<int> rows;
    std::vector<int> labels;

    int count() const { return static_cast<int>(rows.size()); }

    /// The entries at these places, in the file's order.
    Selection pick(std::vector<int> places) const {
        std::ranges::sort(places);
        Selection picked;
        for (const int place : places) {
            picked.rows.push_back(rows[place]);
            if (!labels.empty())
                picked.labels.push_back(labels[place]);
        }
        return picked;
    }

    std::vector<int> places() const {
        std::vector<int> all(rows.size());
        std::iota(all.begin(), all.end(), 0);
        return all;
    }
};

/// Takes a problem from the files through its steps.
class Loader {
public:
    Loader(Problem& problem, const DataRequest& request, const Params& params, Precision precision)
        : m_problem(problem),
          m_encoding(problem.encoding),
          m_request(request),
          m_params(params),
          m_precision(precision) {}

    void load(const std::optional<Encoding>& model) {
        const std::optional<DataFile>& file = m_request.file;
        const std::string& trainFile = m_params.text("train");
        if (model)
            adoptModel(*model);
        else if (!trainFile.empty())
            forbid({"test-share"}, {ParamRef{"train"}, ", which leaves the input unsplit"});

        if (!file && trainFile.empty()) {
            forbid({"test-share", "label-column", "ignore-columns", "divide-by"}, {"generated rows"});
            if (m_params.choice("scale") != "none")
                throw ParamError(Message::of(
                    {ParamRef{"scale"}, " does not go with generated rows, which lie in [0, 1)"}));
            generateProblem(m_problem, m_params, m_request, m_precision);
            return;
        }
        m_problem.split = !model && trainFile.empty();
        if (!model)
            m_training = arrangeTraining(
                readTable(m_problem.split ? *file : readDataFile(trainFile, m_stop), m_params, m_stop),
                m_params, m_encoding);
        if (!m_problem.split && file)
            m_queries = arrangeQueries(readTable(*file, m_params, m_stop), m_params, m_encoding,
                                       m_training ? &*m_training : nullptr);
        limitDimensions();
        if (m_training)
            makeTraining(*m_training);
        if (m_queries)
            makeQueries(*m_queries);
        else if (!m_problem.split)
            generateProblem(m_problem, m_params, m_request, m_precision);
        for (const auto* sheet : {&m_training, &m_queries})
            if (*sheet)
                for (const Message& note : (*sheet)->table.notes)
                    if (std::ranges::count(m_problem.notes, note) == 0)
                        m_problem.notes.push_back(note);
    }

private:
    /// Nothing that the user asks for is passed over in silence.
    void forbid(std::initializer_list<const char*> ids, std::vector<Message::Part> reason) const {
        for (const char* id : ids) {
            if (const std::string value = toText(m_params.at(id)); !value.empty() && value != "0") {
                reason.insert(reason.begin(), {ParamRef{id}, " does not go with "});
                throw ParamError(Message::of(reason));
            }
        }
    }

    void adoptModel(const Encoding& model) {
        forbid({"train", "references", "dimensions", "classes", "test-share"},
               {"a model, which is already trained"});
        m_encoding = model;
        const bool scale = m_params.choice("scale") != "none";
        const double divisor = m_params.real("divide-by");
        if (m_encoding.scaled() && (scale || divisor > 0))
            m_problem.notes.emplace_back(
                "the model brings the scaling of its training rows, which is used instead");
        else if (scale)
            throw ParamError(
                Message::of({ParamRef{"scale"},
                             " does not go with this model, which does not say how its rows were scaled"}));
        else if (divisor > 0)
            for (Feature& feature : m_encoding.features)
                feature.divisor = divisor;
    }

    /// How many of `available` to keep under the parameter `id`.
    int limit(const char* id, int available, const Sheet& sheet, const char* what) const {
        const int wanted = m_params.integer(id);
        if (wanted > available)
            throw ParamError(
                Message::of({sheet.table.name + ": ", ParamRef{id},
                             fmt::format(" asks for {} {}, and there are {}", wanted, what, available)}));
        return wanted > 0 ? wanted : available;
    }

    void limitDimensions() {
        const int wanted = m_params.integer("dimensions");
        if (wanted == 0)
            return;
        // LIBSVM text has every feature; those that it does not mention are 0.
        if (!m_training->table.sparse)
            limit("dimensions", m_encoding.dimensions(), *m_training, "features");
        m_encoding.features.resize(wanted);
        m_training->sources.resize(wanted, -1);
        if (m_queries)
            m_queries->sources.resize(wanted, -1);
    }

    /// The column that keeps a row from being used, or -1. Throws unless such rows are to be dropped.
    int findGap(const Sheet& sheet, int row, bool needsLabel) const {
        const Table& table = sheet.table;
        if (needsLabel && isMissing(table.cell(row, sheet.label))) {
            if (m_missing == "refuse")
                table.refuse(row, sheet.label, {"the label is missing", {dropping()}});
            return sheet.label;
        }
        for (int feature = 0; feature < m_encoding.dimensions(); ++feature) {
            const int column = sheet.sources[feature];
            const double cell = column < 0 ? 0 : table.cell(row, column);
            if (std::isfinite(cell) || (isText(cell) && m_encoding.features[feature].category))
                continue;
            if (isText(cell) && m_params.choice("text") != "missing")
                table.refuse(row, column,
                             {fmt::format("'{}' is not a number", excerpt(table.field(row, column))),
                              {textAsMissing()}});
            if (m_missing == "refuse")
                table.refuse(row, column,
                             {"the value is missing",
                              {dropping(),
                               {{"missing", "mean"}, "fills in the mean"},
                               {{"missing", "zero"}, "fills in 0"}}});
            if (m_missing == "drop")
                return column;
        }
        return -1;
    }

    std::vector<int> usableRows(Sheet& sheet, bool needsLabel) const {
        Table& table = sheet.table;
        std::vector<int> rows(table.rows());
        forBlocks(table.rows(), m_encoding.dimensions(), m_stop, [&](int first, int end) {
            for (int row = first; row < end; ++row)
                rows[row] = findGap(sheet, row, needsLabel) < 0 ? row : -1;
        });
        if (const auto gone = static_cast<std::int64_t>(std::erase(rows, -1)); gone > 0) {
            table.dropped = true;
            table.notes.emplace_back(
                fmt::format("{}: left out {} with missing values", table.name, counted(gone, "row", "rows")));
        }
        if (rows.empty())
            table.refuse(0, findGap(sheet, 0, needsLabel),
                         {"the value is missing, and every other row lacks one too",
                          {{{"ignore-columns"}, "leaves out columns"},
                           {{"label-column"}, "names that of the labels"}}});
        return rows;
    }

    /// Keeps the rows of the first --classes classes.
    Selection ofKeptClasses(const Selection& all) const {
        std::vector<int> places = all.places();
        if (m_params.integer("classes") > 0 && !all.labels.empty())
            std::erase_if(places, [&](int place) { return all.labels[place] > m_lastLabel; });
        return all.pick(std::move(places));
    }

    /// Returns the training rows and the queries.
    std::pair<Selection, Selection> splitUp(const Selection& all, const Sheet& sheet) const {
        std::vector<int> order = all.places();
        if (m_problem.split && m_params.choice("split") == "shuffled") {
            // std::shuffle differs from one standard library to the next.
            std::mt19937_64 random(m_params.integer("seed"));
            for (std::size_t size = order.size(); size > 1; --size)
                std::swap(order[size - 1], order[random() % size]);
        }
        const double share = m_params.real("test-share");
        const int asked = m_params.integer("queries");
        int held = 0;
        if (m_problem.split && (share > 0 || asked > 0 || !m_request.trainingOnly)) {
            if (all.count() < 2)
                throw ParamError({sheet.table.name + ": one row cannot be split",
                                  {{{"train"}, "names the training rows"}}});
            held = static_cast<int>(std::lround(all.count() * (share > 0 ? share : usualTestShare)));
            held = std::clamp(share > 0 ? held : std::max(held, asked), 1, all.count() - 1);
        }
        const auto boundary = order.end() - held;
        const int references = limit("references", all.count() - held, sheet, "training rows");
        const int queries = m_problem.split ? limit("queries", held, sheet, "queries") : 0;
        return {all.pick({order.begin(), order.begin() + references}),
                all.pick({boundary, boundary + queries})};
    }

    /// The feature before scaling; not finite if it is missing.
    double rawValue(const Sheet& sheet, int row, int feature) const {
        const int column = sheet.sources[feature];
        const double cell = column < 0 ? 0 : sheet.table.cell(row, column);
        const auto& category = m_encoding.features[feature].category;
        if (!category || isMissing(cell) || sheet.table.sparse)
            return cell;
        return sheet.table.field(row, column) == *category ? 1 : 0;
    }

    double filledValue(const Sheet& sheet, int row, int feature) const {
        const double value = rawValue(sheet, row, feature);
        return std::isfinite(value) ? value : m_missing == "mean" ? m_encoding.features[feature].fill : 0;
    }

    /// Learns the means and the scaling of features `first` to `end`, from the training rows alone.
    void fit(const Sheet& sheet, const std::vector<int>& rows, int first, int end) const {
        struct Sums {
            double total = 0;
            double count = 0;
            double squares = 0;
            double low = INFINITY;
            double high = -INFINITY;
        };
        std::vector<Sums> sums(end - first);
        const auto forValues = [&](const auto& take) {
            for (const int row : rows) {
                throwIfStopped(m_stop);
                for (int feature = first; feature < end; ++feature)
                    take(sums[feature - first], row, feature);
            }
        };
        forValues([&](Sums& sum, int row, int feature) {
            const double value = rawValue(sheet, row, feature);
            sum.total += std::isfinite(value) ? value : 0;
            sum.count += std::isfinite(value) || m_missing == "zero" ? 1 : 0;
        });
        const auto mean = [](const Sums& sum) { return sum.total / std::max(sum.count, 1.0); };
        for (int feature = first; feature < end && m_missing == "mean"; ++feature)
            m_encoding.features[feature].fill = mean(sums[feature - first]);
        const std::string& scale = m_params.choice("scale");
        if (scale == "none")
            return;
        forValues([&](Sums& sum, int row, int feature) {
            const double value = filledValue(sheet, row, feature);
            sum.squares += (value - mean(sum)) * (value - mean(sum));
            sum.low = std::min(sum.low, value);
            sum.high = std::max(sum.high, value);
        });
        for (int index = first; index < end; ++index) {
            const Sums& sum = sums[index - first];
            Feature& feature = m_encoding.features[index];
            const double range = sum.high - sum.low;
            const double deviation = std::sqrt(sum.squares / static_cast<double>(rows.size()));
            feature.offset = range == 0 || scale == "0..1" ? sum.low
                             : scale == "standard"         ? mean(sum)
                                                           : sum.low + range / 2;
            const double divisor = scale == "standard" ? deviation : scale == "0..1" ? range : range / 2;
            feature.divisor = range > 0 && divisor > 0 ? divisor : 1;
        }
    }

    template <typename T>
    void convert(Matrix<T>& values, const Sheet& sheet, const std::vector<int>& rows) const {
        forBlocks(values.rows(), values.columns(), m_stop, [&](int first, int end) {
            for (int at = first; at < end; ++at) {
                for (int index = 0; index < values.columns(); ++index) {
                    const Feature& feature = m_encoding.features[index];
                    const double value =
                        (filledValue(sheet, rows[at], index) - feature.offset) / feature.divisor;
                    if (!(std::abs(value) <= std::numeric_limits<T>::max()))
                        sheet.table.refuse(
                            rows[at], sheet.sources[index],
                            {"the number is too large to compute with", {{{"divide-by"}, "scales it down"}}});
                    values.row(at)[index] = static_cast<T>(value);
                }
            }
        });
    }

    Rows makeRows(const Sheet& sheet, const Selection& selection, HostMemory memory) const {
        Rows rows =
            allocateRows(selection.count(), m_encoding.dimensions(), m_precision, memory, sheet.table.name);
        convert(rows.floats, sheet, selection.rows);
        convert(rows.doubles, sheet, selection.rows);
        rows.labels = selection.labels;
        for (const int row : selection.rows)
            rows.lines.push_back(sheet.table.records[row].line);
        return rows;
    }

    void makeTraining(Sheet& sheet) {
        Classes& classes = m_encoding.classes;
        Selection all{usableRows(sheet, true)};
        all.labels = learnLabels(sheet, all.rows, classes);
        const int kept = limit("classes", classes.count(), sheet, "classes");
        m_lastLabel = classes.labels[kept - 1];
        m_allClasses = classes;
        classes.labels.resize(kept);
        classes.names.resize(kept);
        const auto [training, queries] = splitUp(ofKeptClasses(all), sheet);

        const bool scale = m_params.choice("scale") != "none";
        const double divisor = m_params.real("divide-by");
        if (scale)
            forbid({"divide-by"}, {ParamRef{"scale"}, ", which would undo it"});
        if (scale || m_missing == "mean")
            forBlocks(m_encoding.dimensions(), std::min(training.count(), 4096), m_stop,
                      [&, &rows = training.rows](int first, int end) { fit(sheet, rows, first, end); });
        if (divisor > 0)
            for (Feature& feature : m_encoding.features)
                feature.divisor = divisor;
        m_problem.training = makeRows(sheet, training, HostMemory::Pageable);
        m_problem.queries = makeRows(sheet, queries, m_request.memory);
        m_problem.split = queries.count() > 0;
    }

    void makeQueries(Sheet& sheet) {
        Selection all{usableRows(sheet, false)};
        all.labels =
            readLabels(sheet, all.rows, m_params.integer("classes") > 0 ? m_allClasses : m_encoding.classes);
        all = ofKeptClasses(all);
        if (all.count() == 0)
            throw ParamError(Message::of(
                {sheet.table.name + ": no row belongs to the classes that ", ParamRef{"classes"}, " keeps"}));
        std::vector<int> places = all.places();
        places.resize(limit("queries", all.count(), sheet, "queries"));
        m_problem.queries = makeRows(sheet, all.pick(std::move(places)), m_request.memory);
        m_problem.dropped = sheet.table.dropped || m_params.integer("classes") > 0;
    }

    Problem& m_problem;
    Encoding& m_encoding;
    const DataRequest& m_request;
    const Params& m_params;
    Precision m_precision;
    const std::stop_token& m_stop = m_request.stop;
    const std::string& m_missing = m_params.choice("missing");
    std::optional<Sheet> m_training;
    std::optional<Sheet> m_queries;
    Classes m_allClasses; ///< Before --classes.
    int m_lastLabel = 0;  ///< The highest that --classes keeps.
};

/// A square of at least 6 by 6 numbers.
Size pictureShape(const Encoding& encoding) {
    constexpr int smallestSide = 6;
    const int side = static_cast<int>(std::lround(std::sqrt(encoding.dimensions())));
    const bool words = std::ranges::any_of(
        encoding.features, [](const Feature& feature) { return feature.category.has_value(); });
    return side >= smallestSide && side * side == encoding.dimensions() && !words ? Size{side, side} : Size();
}

std::string describe(const Problem& problem, bool generated) {
    const std::string features = counted(problem.dimensions(), "feature", "features");
    const std::string queries = counted(problem.queries.count(), generated ? "random query" : "query",
                                        generated ? "random queries" : "queries");
    const std::string training = counted(problem.training.count(), "training row", "training rows");
    if (problem.training.count() == 0 || problem.queries.count() == 0)
        return (problem.queries.count() == 0 ? training : queries) + " of " + features;
    if (problem.split)
        return fmt::format("split into {} and {} of {}", training, queries, features);
    return fmt::format("{} and {} of {}", queries, training, features);
}

} // namespace

Problem loadProblem(const DataRequest& request, const Params& params, Precision precision,
                    const std::optional<Encoding>& model) {
    Problem problem;
    Loader(problem, request, params, precision).load(model);
    if (request.file)
        problem.picture = pictureShape(problem.encoding);
    problem.description = describe(problem, !request.file);
    problem.items = problem.queries.count();
    for (const Rows* rows : {&problem.training, &problem.queries})
        problem.bytes += rows->floats.bytes() + rows->doubles.bytes();
    return problem;
}

} // namespace framerace
