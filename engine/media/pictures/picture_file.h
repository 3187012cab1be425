#pragma once

#include "engine/media/pictures/decoding.h"

#include <memory>

namespace framerace {

class VipsFile;

/// A picture file or "sample:NAME", with the choice of its decoder. Ordinary 8-bit files are decoded by the
/// program itself, and all others by libvips.
class PictureFile {
public:
    /// Does not touch the file.
    explicit PictureFile(std::string name) : m_name(std::move(name)) {}

    /// Until this is called, the file counts as one page. So does a bad file, whose fault read() reports.
    /// A pipe is read to its end and kept, and only for that does this throw InputError.
    void findPages();

    const std::string& name() const { return m_name; }
    int pages() const;
    /// True if pages must be read one at a time, and are quickest to read in order.
    bool sequential() const;
    /// For an animation, how many milliseconds each page is shown. Otherwise empty.
    std::vector<int> delays() const;

    /// A page, upright and as gray or BGR. Throws InputError.
    Frame read(int page, const DecodeRequest& request) const;

private:
    std::string path() const;
    Image decode(Decoding& decoding, DecodeTimes& times) const;

    std::string m_name;
    std::shared_ptr<std::FILE> m_pipeCopy;
    std::shared_ptr<VipsFile> m_pages; ///< Set if there are several.
};

} // namespace framerace
