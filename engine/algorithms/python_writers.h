#pragma once

// Algorithm::writePython of the built-in algorithms.

namespace framerace {

class PythonScript;

void writeCannyInPython(PythonScript& script);
void writeCascadeInPython(PythonScript& script);
void writeKnnInPython(PythonScript& script);
void writeSvmInPython(PythonScript& script);
void writeIntegralInPython(PythonScript& script);
void writeEqualizeInPython(PythonScript& script);

} // namespace framerace
