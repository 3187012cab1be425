#include "engine/model/catalog.h"

#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace framerace {

Catalog::Catalog(std::vector<Algorithm> algorithms) {
    for (Algorithm& algorithm : algorithms)
        add(std::move(algorithm));
}

AlgorithmPtr Catalog::add(Algorithm algorithm) {
    const auto added = std::make_shared<const Algorithm>(std::move(algorithm));
    const std::scoped_lock lock(m_mutex);
    const auto earlier = std::ranges::find(m_algorithms, added->id, &Algorithm::id);
    return earlier == m_algorithms.end() ? m_algorithms.emplace_back(added) : *earlier = added;
}

std::vector<AlgorithmPtr> Catalog::all() const {
    const std::scoped_lock lock(m_mutex);
    return m_algorithms;
}

std::vector<std::string> Catalog::ids() const {
    std::vector<std::string> found;
    std::ranges::transform(all(), std::back_inserter(found), &Algorithm::id);
    return found;
}

AlgorithmPtr Catalog::find(const std::string& id) const {
    const std::scoped_lock lock(m_mutex);
    const auto found = std::ranges::find(m_algorithms, id, &Algorithm::id);
    return found == m_algorithms.end() ? nullptr : *found;
}

AlgorithmPtr Catalog::get(const std::string& id) const {
    if (AlgorithmPtr found = find(id))
        return found;
    throw InputError(fmt::format("there is no algorithm '{}'; there are {}", id, join(ids(), ", ")));
}

} // namespace framerace
