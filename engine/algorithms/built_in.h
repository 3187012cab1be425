#pragma once

#include "engine/model/catalog.h"

namespace framerace {

/// A new catalog of the algorithms that come with the program.
Catalog builtInCatalog();

} // namespace framerace
