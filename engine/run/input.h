#pragma once

#include "engine/model/job.h"

namespace framerace {

/// A frame made ready for an algorithm.
struct Input {
    Frame frame;               ///< Mirrored and brought to size; this is what the user sees.
    Image pixels;              ///< Of the same size; gray if it was converted beforehand.
    Box region;                ///< The part that the algorithm sees. Outputs are relative to its corner.
    Data data;                 ///< From Algorithm::loadData.
    Size decoded;              ///< Of the picture before it was brought to size.
    bool trainingOnly = false; ///< As in DataRequest.

    ImageView view() const { return pixels.view().crop(region); }
    Operand operand() const { return {view(), data}; }
    /// Such as "640x480" or "1,000 random numbers".
    std::string describe() const { return data ? data->description : toText(frame.picture().size()); }
};

/// All that makeInput() depends on besides the frame, so that an input can be kept from job to job.
struct InputKey {
    InputKey(const Job& job, HostMemory hostMemory);

    Framing framing;
    bool gray;
    HostMemory memory;
    AlgorithmPtr dataFor; ///< The algorithm, if it has Data.
    std::vector<ParamValue> dataParams;

    bool operator==(const InputKey&) const = default;
};

/// The gray values of a picture in the host's memory.
Image grayOf(const Image& picture);

/// Applies the job's framing. For an algorithm that works on gray, a colour picture is converted first,
/// before any resizing, so the conversion is in no back end's time. Throws InputError if the algorithm takes
/// another kind of input.
Input makeInput(const Frame& frame, const Job& job, HostMemory memory = HostMemory::Pageable,
                std::stop_token stop = {});

/// The same result for a frame of a stream, which is seen once: unless it is resized, the back end gets the
/// decoder's own buffer and converts the colours itself.
Input makeStreamInput(const Frame& frame, const Job& job);

/// For making a model: all rows of the data set are learnt from, unless the parameters hold some back.
Input makeTrainingInput(const Frame& frame, const Job& job, std::stop_token stop = {});

} // namespace framerace
