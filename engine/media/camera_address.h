#pragma once

// The addresses of network cameras. One that the user gives passes through admitAddress() at once. That keeps
// its password here, in memory, so nothing else can show or save it. It also means that an address which
// merely stands in a preset or a results file is never opened.

#include <string>

namespace framerace {

/// True for rtsp://, rtsps://, http:// and https://.
bool isNetworkAddress(const std::string& input);

/// Allows this process to open the address, and returns it without its password, for use as an input. Any
/// other text is returned as it is.
std::string admitAddress(const std::string& given);

/// The address with its password. Throws InputError unless admitAddress() returned `input`.
std::string admittedAddress(const std::string& input);

/// Such as "192.168.1.20:554".
std::string hostOfAddress(const std::string& address);

} // namespace framerace
