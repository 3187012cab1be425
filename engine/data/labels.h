#pragma once

// The label column as classes.

#include "engine/data/columns.h"

namespace framerace {

/// Finds the classes among these rows of a training file, and returns each row's label.
std::vector<int> learnLabels(Sheet& sheet, const std::vector<int>& rows, Classes& classes);

/// The true labels of these queries, or none if the file gives none that fit. New classes are added.
std::vector<int> readLabels(Sheet& sheet, const std::vector<int>& rows, Classes& classes);

/// The label of the class that a user names. A number may be in any spelling.
std::optional<int> findClass(const Classes& classes, const std::string& text);

} // namespace framerace
