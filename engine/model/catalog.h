#pragma once

#include "engine/model/algorithm.h"

#include <mutex>

namespace framerace {

/// The algorithms that a program offers. It can grow while the program runs, and any thread may use it.
class Catalog {
public:
    Catalog() = default;
    explicit Catalog(std::vector<Algorithm> algorithms);

    /// Takes the place of an algorithm with the same id. Jobs that hold the earlier one keep it.
    AlgorithmPtr add(Algorithm algorithm);

    /// In the order in which they are shown.
    std::vector<AlgorithmPtr> all() const;
    std::vector<std::string> ids() const;

    /// Null for an unknown id.
    AlgorithmPtr find(const std::string& id) const;
    /// Throws InputError, listing the algorithms, for an unknown id.
    AlgorithmPtr get(const std::string& id) const;

private:
    mutable std::mutex m_mutex;
    std::vector<AlgorithmPtr> m_algorithms;
};

} // namespace framerace
