#pragma once

#include "engine/media/pictures/formats.h"
#include "engine/media/pictures/stored_samples.h"
#include "engine/media/vips_module/interface.h"

#include <mutex>

namespace framerace {

/// A picture file that libvips reads. Its module is loaded on first use.
class VipsFile {
public:
    /// Throws InputError, through `decoding`, if this installation cannot read the format.
    VipsFile(const PictureFormat& format, const std::string& path, const Decoding& decoding);

    const vips::Contents& contents() const { return m_file->contents(); }
    /// The page, upright and with 8 bits a sample. Unless the file is sequential, several threads may decode
    /// at once.
    Image decode(int page, Decoding& decoding);

private:
    /// The one scaling for all pages that have the sample type of the first, so that they stay comparable.
    struct StackScaling {
        SampleType type;
        SampleScaling scaling;
    };
    const StackScaling& stackScaling(Decoding& decoding);

    std::unique_ptr<vips::File> m_file;
    std::mutex m_mutex;
    std::optional<StackScaling> m_stackScaling;
};

} // namespace framerace
