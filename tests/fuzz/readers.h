#pragma once

#include <string>
#include <string_view>

namespace framerace::test {

/// Gives `bytes` to one of our readers (a folder in inputs/ names each), and uses what it returns.
/// Returns the message with which it refused them, or "". Any other outcome is a fault.
///
/// A data set or model may start with a line of flags such as "--scale=0..1", and may be followed by a form
/// feed and a file of queries.
std::string feedReader(const std::string& reader, std::string_view bytes);

/// The reader of what a worker and its client send each other. Throws InputError if it refuses the bytes.
void readPacket(std::string_view bytes);

} // namespace framerace::test
