#include "tests/support/catalog.h"

#include "engine/algorithms/built_in.h"

namespace framerace::test {

const Catalog& catalog() {
    static const Catalog builtIn = builtInCatalog();
    return builtIn;
}

} // namespace framerace::test
