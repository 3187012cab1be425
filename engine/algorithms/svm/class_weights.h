#pragma once

// The parameter `weight`: a list such as "2=10,spam=0.5".

#include "engine/model/encoding.h"

#include <map>

namespace framerace {

/// Each class's name with its factor. A name may hold commas and equals signs. Throws InputError.
std::vector<std::pair<std::string, double>> parseWeights(const std::string& list);

/// The factors by label. Throws InputError if the list names a class that there is not.
std::map<int, double> weightsOf(const std::string& list, const Classes& classes);

} // namespace framerace
