#include "kernels/cascade/detection_pipeline.h"

#include "kernels/cascade/sort.h"

#include <tuple>

namespace framerace::cascade {

void DetectionPipeline::upload() {
    startUpload();
    finishUpload();
}

void DetectionPipeline::compute(std::stop_token stop) {
    m_detections = detect(stop);
    const auto before = [](const Detection& a, const Detection& b) {
        return std::tie(a.label, a.box, a.neighbours, a.score) <
               std::tie(b.label, b.box, b.neighbours, b.score);
    };
    sortUnlessStopped(m_detections.begin(), m_detections.end(), before, stop);
}

void DetectionPipeline::process(std::stop_token stop) {
    startUpload();
    compute(std::move(stop));
}

} // namespace framerace::cascade
