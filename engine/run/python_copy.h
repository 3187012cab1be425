#pragma once

#include "engine/model/python_script.h"

namespace framerace {

/// A Python program that repeats a job.
struct PythonCopy {
    std::string code;
    std::vector<std::string> notes; ///< How it differs from the job. They are comments in the code too.
};

/// `useGpu` says what "auto" stands for. Reads the start of the input, or all of a data set. Throws
/// InputError if the library cannot do the job.
PythonCopy toPython(const Job& job, PythonLibrary library, bool useGpu, const std::stop_token& stop = {});

} // namespace framerace
