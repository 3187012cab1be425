#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace framerace {

/// Throws InputError, naming the file and the cause.
std::string readFile(const std::string& path);

/// Replaces the file in one step: after any failure it is as it was. Throws InputError.
void writeFileAtomically(const std::string& path, std::string_view contents);

/// The extension in lower case, without the dot.
std::string extensionOf(const std::string& path);

/// Throws InputError if writing `output` would destroy one of `inputs`, or if its folder cannot be written.
void checkOutputPath(const std::string& output, const std::vector<std::string>& inputs = {});

/// A path below the installation's root, which is the folder above the running program's.
std::string installedPath(const std::string& relative);

/// A path below share/framerace, which holds samples/, presets/, cascades/ and, in a bundle, fonts/.
std::string dataPath(const std::string& relative);

} // namespace framerace
