#include "engine/data/problem.h"

#include "engine/data/data_file.h"
#include "engine/data/feature_reader.h"
#include "engine/data/fields.h"
#include "engine/data/generate.h"
#include "engine/data/labels.h"
#include "engine/data/query_columns.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <numeric>

namespace framerace {

namespace {

constexpr double usualTestShare = 0.25;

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
            dropSingleClass();
            return;
        }
        m_problem.split = !model && trainFile.empty();
        if (!model)
            m_training = arrangeTraining(
                readTable(m_problem.split ? *file : readDataFile(trainFile, m_stop), m_params, m_stop),
                m_params, m_encoding);
        const int trainedEnd = m_encoding.firstIndex + m_encoding.dimensions();
        if (!m_problem.split && file)
            m_queries = arrangeQueries(readTable(*file, m_params, m_stop), m_params, m_encoding,
                                       m_training ? &*m_training : nullptr);
        limitDimensions();
        if (m_params.integer("dimensions") == 0)
            m_problem.queryOnlyFeatures = m_encoding.firstIndex + m_encoding.dimensions() - trainedEnd;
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
        dropSingleClass();
    }

    /// Such as "column 1 (label)"; empty if no file gave labels.
    const std::string& labelSource() const { return m_labelSource; }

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
            m_encoding.divideBy(divisor);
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
        m_encoding.resize(wanted);
        for (auto* sheet : {&m_training, &m_queries})
            if (*sheet && !(*sheet)->table.sparse)
                (*sheet)->sources.resize(wanted, -1);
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

    Rows makeRows(const FeatureReader& reader, const Selection& selection, HostMemory memory) const {
        Rows rows = reader.makeRows(selection.rows, m_precision, memory);
        rows.labels = selection.labels;
        return rows;
    }

    void nameLabelColumn(const Sheet& sheet) {
        const Table& table = sheet.table;
        if (table.unlabelled)
            return;
        const bool apart = table.labelsApart() && sheet.label + 1 == table.columns();
        m_problem.labelColumn = {sheet.label + 1, apart                  ? table.labelArray
                                                  : table.header.empty() ? ""
                                                                         : table.header[sheet.label]};
        m_labelSource = table.columnName(sheet.label);
    }

    /// With one class every answer would be right, whatever the features.
    void dropSingleClass() {
        const Classes& classes = m_encoding.classes;
        if (classes.count() != 1)
            return;
        m_problem.queries.labels.clear();
        Message note(fmt::format("every row has the label '{}', so there is no accuracy",
                                 excerpt(classes.names.front())));
        if (m_training && m_training->table.unlabelled)
            note = Message(m_training->table.name + ": has no labels, so all its rows count as class 0");
        else if (m_training && !m_training->table.sparse && m_params.integer("classes") == 0)
            note = {fmt::format("{}: every label in {} is '{}', so there is no accuracy",
                                m_training->table.name, m_labelSource, excerpt(classes.names.front())),
                    {{{"label-column"}, "names another column"}}};
        m_problem.notes.push_back(note);
    }

    void makeTraining(Sheet& sheet) {
        Classes& classes = m_encoding.classes;
        FeatureReader reader(sheet, m_encoding, m_params, m_stop);
        Selection all{reader.usableRows(true)};
        all.labels = learnLabels(sheet, all.rows, classes);
        const int kept = limit("classes", classes.count(), sheet, "classes");
        m_lastLabel = classes.labels[kept - 1];
        m_allClasses = classes;
        classes.labels.resize(kept);
        classes.names.resize(kept);
        const auto [training, queries] = splitUp(ofKeptClasses(all), sheet);

        if (m_params.choice("scale") != "none")
            forbid({"divide-by"}, {ParamRef{"scale"}, ", which would undo it"});
        reader.learnScaling(training.rows);
        if (const double divisor = m_params.real("divide-by"); divisor > 0)
            m_encoding.divideBy(divisor);
        m_problem.training = makeRows(reader, training, HostMemory::Pageable);
        m_problem.queries = queries.count() > 0 ? makeRows(reader, queries, m_request.memory) : Rows();
        nameLabelColumn(sheet);
        m_problem.split = queries.count() > 0;
    }

    void makeQueries(Sheet& sheet) {
        FeatureReader reader(sheet, m_encoding, m_params, m_stop);
        Selection all{reader.usableRows(false)};
        all.labels =
            readLabels(sheet, all.rows, m_params.integer("classes") > 0 ? m_allClasses : m_encoding.classes);
        all = ofKeptClasses(all);
        if (all.count() == 0)
            throw ParamError(Message::of(
                {sheet.table.name + ": no row belongs to the classes that ", ParamRef{"classes"}, " keeps"}));
        std::vector<int> places = all.places();
        places.resize(limit("queries", all.count(), sheet, "queries"));
        m_problem.queries = makeRows(reader, all.pick(std::move(places)), m_request.memory);
        if (!m_training && !all.labels.empty())
            nameLabelColumn(sheet);
        m_problem.dropped = sheet.table.dropped || m_params.integer("classes") > 0;
    }

    Problem& m_problem;
    Encoding& m_encoding;
    const DataRequest& m_request;
    const Params& m_params;
    Precision m_precision;
    const std::stop_token& m_stop = m_request.stop;
    std::string m_labelSource;
    std::optional<Sheet> m_training;
    std::optional<Sheet> m_queries;
    Classes m_allClasses; ///< Before --classes.
    int m_lastLabel = 0;  ///< The highest that --classes keeps.
};

/// A square of at least 6 by 6 numbers.
Size pictureShape(const Encoding& encoding) {
    constexpr int smallestSide = 6;
    const int side = static_cast<int>(std::lround(std::sqrt(encoding.dimensions())));
    return side >= smallestSide && side * side == encoding.dimensions() && !encoding.hasCategories()
               ? Size{side, side}
               : Size();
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
    Loader loader(problem, request, params, precision);
    loader.load(model);
    if (request.file && !problem.queries.isSparse() && !problem.training.isSparse())
        problem.picture = pictureShape(problem.encoding);
    problem.description = describe(problem, !request.file);
    if (!loader.labelSource().empty())
        problem.description += ", labelled by " + loader.labelSource();
    problem.items = problem.queries.count();
    problem.bytes = problem.training.bytes() + problem.queries.bytes();
    return problem;
}

} // namespace framerace
