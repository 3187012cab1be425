#pragma once

#include "engine/model/backend.h"

#include <condition_variable>
#include <list>
#include <mutex>

namespace framerace {

/// The latest models that were made from training rows, so that all back ends predict with the same one and
/// only the first waits for it. Any thread may use it.
class ModelCache {
public:
    /// All that a model depends on.
    struct Key {
        std::weak_ptr<const Problem> problem; ///< The cache does not keep a data set alive.
        svm::Params params;
        std::string source; ///< How the model is made.

        bool operator==(const Key& other) const;
    };

    /// Calls `make` unless the model is known. Waits if another thread is making the same one.
    std::shared_ptr<const svm::Training> get(const Key& key, const std::function<svm::Training()>& make,
                                             const std::stop_token& stop);

private:
    std::mutex m_mutex;
    std::condition_variable_any m_finished;
    std::list<Key> m_making;
    std::list<std::pair<Key, std::shared_ptr<const svm::Training>>> m_made; ///< The newest comes first.
};

} // namespace framerace
