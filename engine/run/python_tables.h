#pragma once

// The part of a classifier's Python program that reads and scales its rows.

#include "engine/model/python_script.h"

namespace framerace {

/// Adds the steps that scale `train` and `queries`.
void addPythonScaling(PythonScript& script);

/// The statements that read the job's files and call `classify`. Where pandas or scikit-learn would read
/// other rows than we do, there are none, and the script gets a note.
std::vector<std::string> pythonTableReading(PythonScript& script, const Job& job,
                                            const std::stop_token& stop);

/// The path of a file or a sample, such that it holds from any folder. `extension` is that of a sample.
std::string pythonPath(const std::string& input, const std::string& extension);

} // namespace framerace
