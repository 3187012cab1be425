#pragma once

#include "engine/model/catalog.h"

namespace framerace::cli {

/// Runs the subcommand that the arguments name, or opens the window. Returns the exit status.
int runCommandLine(int argc, char** argv, const Catalog& catalog);

} // namespace framerace::cli
