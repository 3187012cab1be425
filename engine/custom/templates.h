#pragma once

// The folders that come with the program for a user to start from.

#include <string>
#include <vector>

namespace framerace::custom {

struct Template {
    std::string id;
    std::string title;
    std::string summary;
    std::string folder;
};

inline const std::string defaultTemplate = "blur";

/// Both go from the simplest on. The first reads no file.
std::vector<std::string> templateIds();
std::vector<Template> templates();

/// Makes the folder, which may exist if it is empty, with the files of a template. Throws InputError.
void createFolder(const std::string& folder, const std::string& templateId = defaultTemplate);

} // namespace framerace::custom
