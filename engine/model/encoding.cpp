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

void Encoding::resize(int count) {
    features.resize(std::min<std::size_t>(features.size(), count));
    unlisted = count - static_cast<int>(features.size());
}

void Encoding::listAll() {
    features.resize(dimensions(), plain);
    unlisted = 0;
}

void Encoding::divideBy(double divisor) {
    plain.divisor = divisor;
    for (Feature& own : features)
        own.divisor = divisor;
}

bool Encoding::scaled() const {
    const auto scales = [](const Feature& own) { return own.offset != 0 || own.divisor != 1; };
    return (unlisted > 0 && scales(plain)) || std::ranges::any_of(features, scales);
}

bool Encoding::hasCategories() const {
    return std::ranges::any_of(features, [](const Feature& own) { return own.category.has_value(); });
}

std::string Encoding::featureName(int index) const {
    const Feature& own = feature(index);
    if (columns.empty())
        return fmt::format("feature {}", index + firstIndex);
    const std::string name =
        columns[own.column].empty() ? fmt::format("column {}", own.column + 1) : columns[own.column];
    return own.category ? name + " = " + *own.category : name;
}

} // namespace framerace
