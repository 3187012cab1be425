#pragma once

#include "engine/model/job.h"

namespace framerace::test {

/// The built-in algorithms.
const Catalog& catalog();

inline const Algorithm& algorithmOf(const std::string& id) {
    return *catalog().get(id);
}

/// The default job of a built-in algorithm.
inline Job jobOf(const std::string& id) {
    return defaultJob(catalog().get(id));
}

} // namespace framerace::test
