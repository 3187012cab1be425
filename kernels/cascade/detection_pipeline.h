#pragma once

#include "kernels/core/geometry.h"
#include "kernels/core/phases.h"

#include <vector>

namespace framerace::cascade {

/// The phases that the cascade and the sliding window have in common. download() has nothing to do, because
/// compute() needs the hits on the host to group them.
class DetectionPipeline : public Phases {
public:
    void upload() final;
    void compute(std::stop_token stop) final;
    /// Starts the scan without waiting for the upload to finish.
    void process(std::stop_token stop) final;

    /// Sorted by label, and then by box.
    const std::vector<Detection>& result() const { return m_detections; }

    /// The detections in any order. Follows startUpload().
    virtual std::vector<Detection> detect(const std::stop_token& stop) = 0;

private:
    virtual void startUpload() {}
    virtual void finishUpload() {}

    std::vector<Detection> m_detections;
};

} // namespace framerace::cascade
