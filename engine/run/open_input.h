#pragma once

#include "engine/media/source.h"
#include "engine/model/job.h"

namespace framerace {

/// Opens any input of a job: what openMedia() opens, or a data set or generatedInput, which give one frame
/// each. If the algorithm's `kind` of input is given, a pipe can be a data set, and a data set that it cannot
/// use is refused unread. Throws InputError or UnavailableError.
std::unique_ptr<Source> openInput(const std::string& input, const SourceOptions& options = {},
                                  std::optional<InputKind> kind = {});

/// The first frame of any input.
Frame readFirstFrame(const std::string& input, std::stop_token stop = {});
/// The same for the input of a job, read as the job says.
Frame readFirstFrame(const Job& job, std::stop_token stop = {});

/// True for a data sample, and for a file of text that starts like a table. Reads the file's start.
bool isDataSet(const std::string& input);

} // namespace framerace
