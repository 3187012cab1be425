#pragma once

#include "engine/custom/project.h"

namespace framerace::custom {

/// The back end that calls one source file in this process. Without `guarded`, it checks nothing and makes no
/// calls of its own.
std::unique_ptr<Backend> createContender(const ProjectPtr& project, const std::string& file,
                                         const Resources& resources, bool guarded);

} // namespace framerace::custom
