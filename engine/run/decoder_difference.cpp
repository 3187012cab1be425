#include "engine/run/decoder_difference.h"

#include "engine/media/image_file.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "engine/support/opencv.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include <filesystem>

namespace framerace {

bool dependsOnDecoder(const Frame& frame) {
    std::error_code ignored;
    return isImageName(frame.name) && std::filesystem::is_regular_file(frame.name, ignored) &&
           readFile(frame.name, 2) == "\xFF\xD8";
}

std::string describeDecoderDifference(Job job, const Result& result, const std::stop_token& stop) {
    job.input = result.input.frame.name;
    job.reading.decoder = Decoder::Cpu;
    job.backend = result.backend;
    const Input exact = makeStreamInput(readFirstFrame(job, stop), job);
    const Image decoded = result.input.pixels.onHost();
    cv::Mat expected = toMat(exact.pixels.view());
    if (expected.channels() != decoded.channels())
        cv::cvtColor(cv::Mat(expected), expected,
                     decoded.channels() == 1 ? cv::COLOR_BGR2GRAY : cv::COLOR_GRAY2BGR);
    if (exact.pixels.size() != decoded.size())
        return job.input + ": the GPU's decoder gives a picture of another size than the CPU's";
    cv::Mat distance;
    cv::absdiff(expected.reshape(1), toMat(decoded.view()).reshape(1), distance);
    const double largest = cv::norm(distance, cv::NORM_INF);
    if (largest == 0)
        return "";

    const Output output = Runner().run(job, exact, Timing::EndToEnd, stop).output;
    const Agreement agreement = job.algorithm->compare(output, result.backendOutput());
    return fmt::format("{}: the GPU's decoder changes {:.1f} % of the pixel values, by up to {}; {}",
                       job.input, 100.0 * cv::countNonZero(distance) / static_cast<double>(distance.total()),
                       largest,
                       agreement.identical() ? "the result is the same as with the CPU's"
                                             : fmt::format("it gives {} and the CPU's gives {}: {}",
                                                           summarise(result.backendOutput()),
                                                           summarise(output), agreement.detail));
}

} // namespace framerace
