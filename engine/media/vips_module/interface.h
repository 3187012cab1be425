#pragma once

// What the program and its libvips module know of each other. The module gives a page's samples as they are
// stored, and the program brings them to 8 bits.

#include "engine/media/pictures/sample_layout.h"

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

namespace framerace::vips {

class Page {
public:
    virtual ~Page() = default;
    virtual const SampleLayout& layout() const = 0;
    /// Writes all samples, without padding. Returns false if the data is damaged. Throws Cancelled.
    virtual bool read(std::uint8_t* samples, const std::stop_token& stop) = 0;
};

struct Contents {
    int pages = 1;
    /// Only one page may be open at a time, and each is quickest to read after the one before it.
    bool sequential = false;
    std::vector<int> delays; ///< For an animation, how many milliseconds each page is shown.
    bool cameraRaw = false;  ///< The picture is a sensor's readings that have not been developed.
    bool pagesLost = false;  ///< The file ends early, or speaks of more pages than can be found.
    std::string oddSamples; ///< What the first page holds, if that cannot be read, such as "complex numbers".
};

/// A folder may have more of these than a process may have open files, so few of them keep theirs open.
class File {
public:
    virtual ~File() = default;
    virtual const Contents& contents() const = 0;
    /// Null if the page is damaged. It is for this thread, and must not outlive the file.
    virtual std::unique_ptr<Page> open(int page) = 0;
};

struct Module {
    /// `loader` is libvips' name for it, such as "tiffload".
    bool (*hasLoader)(const char* loader);
    /// `path` must be absolute. A damaged file has one page, which cannot be opened.
    std::unique_ptr<File> (*open)(const char* loader, const std::string& path);
};

inline constexpr const char* moduleSymbol = "frameraceVipsModule1";

} // namespace framerace::vips
