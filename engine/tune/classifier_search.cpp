// Cross-validation. A batch of settings goes through all folds before the next one begins.

#include "engine/bench/wording.h"
#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "engine/tune/folds.h"
#include "engine/tune/session.h"

#include <fmt/format.h>

namespace framerace::tune {

namespace {

/// A data set as one group of settings reads it, with its folds.
class FoldedData {
public:
    FoldedData(Session& session, const DataRequest& request, const Job& job)
        : m_data(job.algorithm->tuning->loadDivisible(request, job.params)),
          m_folds(session.results.search.folds) {
        const Problem& whole = m_data->whole().problem();
        const double holdOut = session.results.search.holdOut;
        m_heldOutQueries =
            std::ranges::count_if(whole.queries.labels, [](int label) { return label != unknownLabel; });
        if (m_heldOutQueries > 0 && holdOut > 0)
            throw InputError("the labelled queries are held out already, so no further share can be");
        const std::string& seed = job.algorithm->tuning->seedParam;
        m_foldOf =
            assignFolds(whole.training.labels, m_folds, holdOut, seed.empty() ? 1 : job.params.integer(seed));
        m_heldOutRows = std::ranges::count(m_foldOf, heldOutFold);
        if (holdOut > 0 && m_heldOutRows == 0)
            throw InputError(fmt::format("{}: a share of {} holds out none of the rows", job.input, holdOut));
        if (rows() < m_folds)
            throw InputError(fmt::format("{}: {} cannot fill {} folds", job.input,
                                         counted(rows(), "row", "rows"), m_folds));

        for (const Message& note : whole.notes)
            session.note(note);
        if (job.algorithm->advise)
            session.note(job.algorithm->advise(m_data->whole(), job.params));
        if (whole.queries.count() > 0 && m_heldOutQueries == 0)
            session.note(Message("the queries have no labels, so the search does not use them"));
        checkClasses(session, job.input);
    }

    const Data& whole() const { return m_data->whole(); }
    std::int64_t rows() const { return std::ssize(m_foldOf) - m_heldOutRows; }
    std::int64_t heldOutRows() const { return m_heldOutRows + m_heldOutQueries; }
    /// The folds, and last the held-out rows if there are any.
    int parts() const { return m_folds + (heldOutRows() > 0 ? 1 : 0); }

    Data part(int index) {
        if (index == m_folds && m_heldOutQueries > 0)
            return whole();
        const int tested = index < m_folds ? index : heldOutFold;
        std::vector<int> training;
        std::vector<int> queries;
        for (int row = 0; row < std::ssize(m_foldOf); ++row) {
            if (m_foldOf[row] == tested)
                queries.push_back(row);
            else if (m_foldOf[row] != heldOutFold)
                training.push_back(row);
        }
        return m_data->divide(training, queries);
    }

private:
    void checkClasses(Session& session, const std::string& input) const {
        const Problem& problem = whole().problem();
        std::map<int, int> sizes;
        for (std::size_t row = 0; row < m_foldOf.size(); ++row)
            if (m_foldOf[row] != heldOutFold)
                ++sizes[problem.training.labels[row]];
        if (std::ranges::count_if(sizes, [](const auto& entry) { return entry.second > 1; }) < 2)
            throw ParamError(Message(
                input + ": cross-validation needs at least two classes with two or more rows each; are the "
                        "labels read from the right column?"));
        const auto rare =
            std::ranges::count_if(sizes, [&](const auto& entry) { return entry.second < m_folds; });
        const auto rarest = std::ranges::min_element(sizes, {}, &std::pair<const int, int>::second);
        if (rare > 0)
            session.note(fmt::format("{} fewer rows than there are folds; '{}' has {}",
                                     counted(rare, "class has", "classes have"),
                                     problem.encoding.classes.nameOf(rarest->first), rarest->second));
    }

    std::unique_ptr<Divisible> m_data;
    int m_folds;
    std::vector<int> m_foldOf;
    std::int64_t m_heldOutRows = 0;
    std::int64_t m_heldOutQueries = 0;
};

class ClassifierSearch {
public:
    explicit ClassifierSearch(Session& session) : m_session(session), m_results(session.results) {
        for (std::size_t place = 0; place < session.settings.size(); ++place)
            m_placeOf[session.settings[place]] = place;
    }

    void run() {
        const Job& job = m_results.job;
        const Frame frame = readFirstFrame(job, m_session.stop);
        if (frame.hasPicture() || job.framing != Framing())
            makeInput(frame, job, HostMemory::Pageable, m_session.stop); // It says what is wrong with that.
        DataRequest request{.stop = m_session.stop};
        if (const auto* file = std::get_if<DataFile>(&frame.content)) {
            request.file = *file;
            m_session.addContents(*file->bytes);
        }
        std::vector<bool> done(m_session.settings.size());
        for (const Point& point : m_results.points)
            done[m_placeOf[point.setting]] = true;

        for (std::vector<std::size_t>& group : m_session.groupByInput()) {
            const Job& first = m_session.jobs[group.front()];
            std::erase_if(group, [&](std::size_t place) { return done[place]; });
            if (m_backend && group.empty())
                continue;
            FoldedData data(m_session, request, first);
            if (!m_backend) {
                m_backend = m_session.begin(chooseBackend(first, {.data = data.whole()}), std::ssize(done));
                m_results.items = data.rows();
            }
            m_results.heldOutItems = std::max(m_results.heldOutItems, data.heldOutRows());
            for (const Batch& batch : m_session.batchesOf(group, *m_backend))
                runBatch(batch, data);
        }
    }

private:
    /// For each class of the data, its place in Results::classes.
    std::vector<std::size_t> placesOf(const Classes& classes) {
        std::map<std::string, std::size_t> known;
        for (const std::string& name : m_results.classes)
            known.emplace(name, known.size());
        std::vector<std::size_t> places;
        for (const std::string& name : classes.names) {
            const auto [entry, isNew] = known.emplace(name, known.size());
            if (isNew)
                m_results.classes.push_back(name);
            places.push_back(entry->second);
        }
        return places;
    }

    void runBatch(const Batch& batch, FoldedData& data) {
        const Classes& classes = data.whole().problem().encoding.classes;
        const std::vector<std::size_t> placeOfClass = placesOf(classes);
        std::vector<Point> points;
        points.reserve(batch.places.size());
        for (const std::size_t place : batch.places)
            points.push_back({m_session.settings[place]});

        for (int index = 0; index < data.parts(); ++index) {
            const auto advance = [&](double share) {
                m_session.advance(static_cast<double>(points.size()) * (index + share) / data.parts());
            };
            const Operand part{.data = data.part(index)};
            const std::vector<int>& truths = part.data.problem().queries.labels;
            const bool isFold = index < m_results.search.folds;
            const auto take = [&](std::size_t setting, const Output& output, double ms) {
                const auto& given = std::get<Labels>(output);
                Point& point = points[setting];
                std::vector<ClassTally>& tallies = (isFold ? point.score : point.heldOut).classes;
                tallies.resize(m_results.classes.size());
                for (std::size_t row = 0; row < truths.size(); ++row) {
                    if (const int truth = classes.indexOf(truths[row]); truth >= 0) {
                        ++tallies[placeOfClass[truth]].rows;
                        tallies[placeOfClass[truth]].correct += given.classes[row] == truths[row] ? 1 : 0;
                    }
                }
                point.converged = point.converged && given.converged;
                point.totalMs += isFold ? ms : 0;
                point.runs += isFold ? 1 : 0;
            };
            m_backend->run(part, batch.params, {m_session.stop, advance}, take);
            advance(1);
        }
        for (Point& point : points) {
            const auto placeOf = [&](const Point& other) { return m_placeOf[other.setting]; };
            const auto next = std::ranges::lower_bound(m_results.points, placeOf(point), {}, placeOf);
            m_results.points.insert(next, std::move(point));
        }
        m_session.finishSteps(std::ssize(points));
    }

    Session& m_session;
    Results& m_results;
    std::map<Setting, std::size_t> m_placeOf;
    std::unique_ptr<BatchBackend> m_backend;
};

} // namespace

void searchClassifier(Session& session) {
    ClassifierSearch(session).run();
}

} // namespace framerace::tune
