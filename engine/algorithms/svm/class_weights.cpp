#include "engine/algorithms/svm/class_weights.h"

#include "engine/data/fields.h"
#include "engine/data/labels.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace framerace {

std::vector<std::pair<std::string, double>> parseWeights(const std::string& list) {
    constexpr double largestFactor = 1e9;
    std::vector<std::pair<std::string, double>> weights;
    std::string item;
    for (const std::string& part : split(list, ',')) {
        item += (item.empty() ? "" : ",") + part;
        const std::size_t sign = item.rfind('=');
        const auto factor = sign == std::string::npos
                                ? std::nullopt
                                : toNumber<double>(trimmed(std::string_view(item).substr(sign + 1)));
        if (!factor)
            continue; // The comma was part of a name.
        if (!(*factor > 0 && *factor <= largestFactor))
            break;
        weights.emplace_back(trimmed(std::string_view(item).substr(0, sign)), *factor);
        item.clear();
    }
    if (!trimmed(item).empty())
        throw ParamError(Message::of(
            {ParamRef{"weight"},
             fmt::format(" must be LABEL=FACTOR with a factor above 0 and up to 1e9, such as 2=10, not '{}'",
                         excerpt(item))}));
    return weights;
}

std::map<int, double> weightsOf(const std::string& list, const Classes& classes) {
    constexpr int mostShown = 12;
    std::map<int, double> weights;
    for (const auto& [name, factor] : parseWeights(list)) {
        const std::optional<int> label = findClass(classes, name);
        if (!label) {
            std::vector<std::string> names(std::min(classes.count(), mostShown));
            std::transform(classes.names.begin(), classes.names.begin() + std::ssize(names), names.begin(),
                           excerpt);
            throw ParamError(
                Message::of({ParamRef{"weight"},
                             fmt::format(" names the class '{}', and the classes are {}{}", excerpt(name),
                                         join(names, ", "), classes.count() > mostShown ? ", …" : "")}));
        }
        if (!weights.emplace(*label, factor).second)
            throw ParamError(
                Message::of({ParamRef{"weight"}, fmt::format(" names the class '{}' twice", excerpt(name))}));
    }
    return weights;
}

} // namespace framerace
