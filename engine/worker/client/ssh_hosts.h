#pragma once

#include <string>
#include <vector>

namespace framerace::worker {

/// The hosts that the user's ssh config and the files that it includes name, without patterns. `folder` is
/// ~/.ssh unless it is given. ssh itself has no way to list them.
std::vector<std::string> sshHosts(const std::string& folder = {});

} // namespace framerace::worker
