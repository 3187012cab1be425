#pragma once

// The last line of a model file, which holds the Encoding of the rows that the model learnt from.

#include "engine/model/output.h"

namespace framerace {

/// The whole text of the model's file.
std::string formatModelFile(const TrainedModel& trained);

/// The line to append to a LIBSVM model file so that its queries are read as its training rows were; "" if
/// they need nothing of the kind. It starts with '#'. LIBSVM stops reading before it.
std::string modelTrailer(const Encoding& encoding);

/// What the model file's trailer says. Without one: `dimensions` plain features, and `labels` as they are.
/// `contents` is the whole file. Throws InputError, naming `path`, if the trailer is damaged.
Encoding encodingOfModel(const std::string& path, std::string_view contents, int dimensions,
                         const std::vector<int>& labels, int firstIndex = 1);

} // namespace framerace
