#pragma once

#include <string>

namespace framerace {

/// The processor's model name.
std::string cpuName();
/// The same without "(R)", "(TM)" and repeated spaces.
std::string shortCpuName();

/// Takes the settings that come from the environment and the installation. Call it first in main(), before
/// any thread exists. Throws InputError.
void configureProcess();

} // namespace framerace
