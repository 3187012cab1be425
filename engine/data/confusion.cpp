#include "engine/data/confusion.h"

#include "engine/support/text.h"

namespace framerace {

Confusion::Confusion(const Problem& problem, const Labels& labels)
    : classes(problem.encoding.classes), truths(classes.count()), givens(classes.count()) {
    const std::vector<int>& known = problem.queries.labels;
    for (std::size_t query = 0; query < labels.classes.size(); ++query) {
        const int given = classes.indexOf(labels.classes[query]);
        const int truth = known.empty() ? -1 : classes.indexOf(known[query]);
        ++givens.at(given);
        if (truth >= 0) {
            ++truths[truth];
            ++cells[{truth, given}];
        }
    }
}

int Confusion::at(int truth, int given) const {
    const auto found = cells.find({truth, given});
    return found == cells.end() ? 0 : found->second;
}

std::string Confusion::toCsv() const {
    std::string csv = "true_label";
    for (const std::string& name : classes.names)
        csv += "," + csvLabel(name);
    for (int truth = 0; truth < classes.count(); ++truth) {
        csv += "\n" + csvLabel(classes.names[truth]);
        for (int given = 0; given < classes.count(); ++given)
            csv += "," + std::to_string(at(truth, given));
    }
    return csv + "\n";
}

std::string csvLabel(const std::string& name) {
    return toNumber<double>(name) ? name : csvText(name);
}

} // namespace framerace
