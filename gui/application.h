#pragma once

#include <string>

namespace framerace {

class Catalog;

/// Makes the QApplication, shows the window and returns the exit status once it is closed. `fileOrPreset` is
/// an input, a preset or a results file to open; if it is empty, the window goes on with the last launch's
/// work.
int runWindow(int& argc, char** argv, const Catalog& catalog, const std::string& fileOrPreset);

} // namespace framerace
