#pragma once

#include <string>

namespace framerace {

/// The processor's model name.
std::string cpuName();
/// A device's name without "(R)", "(TM)" and repeated spaces.
std::string withoutTrademarks(const std::string& name);

/// Takes the settings that come from the environment and the installation. Call it first in main(), before
/// any thread exists. Throws InputError.
void configureProcess();

} // namespace framerace
