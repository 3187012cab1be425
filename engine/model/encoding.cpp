#include "engine/model/encoding.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace framerace {

Classes Classes::ofNumbers(const std::vector<int>& numbers) {
    Classes classes;
    for (const int number : std::set(numbers.begin(), numbers.end())) {
        classes.labels.push_back(number);
        classes.names.push_back(std::to_string(number));
    }
    return classes;
}

bool Classes::whole() const {
    return numeric && std::ranges::equal(labels, names, {}, [](int label) { return std::to_string(label); });
}

int Classes::indexOf(int label) const {
    const auto found = std::ranges::lower_bound(labels, label);
    return found != labels.end() && *found == label ? static_cast<int>(found - labels.begin()) : -1;
}

std::string Classes::nameOf(int label) const {
    const int index = indexOf(label);
    return index >= 0 ? names[index] : std::to_string(label);
}

bool Encoding::scaled() const {
    return std::ranges::any_of(features,
                               [](const Feature& own) { return own.offset != 0 || own.divisor != 1; });
}

std::string Encoding::featureName(int feature) const {
    const Feature& own = features[feature];
    if (columns.empty())
        return fmt::format("feature {}", feature + firstIndex);
    const std::string name =
        columns[own.column].empty() ? fmt::format("column {}", own.column + 1) : columns[own.column];
    return own.category ? name + " = " + *own.category : name;
}

} // namespace framerace
