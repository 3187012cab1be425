// Draws with OpenCV, whose text needs neither fonts nor a QGuiApplication.

#include "engine/run/export.h"
#include "engine/run/maps.h"
#include "engine/run/report.h"
#include "engine/support/match.h"
#include "engine/support/opencv.h"
#include "kernels/core/error.h"

#include <opencv2/imgproc.hpp>

namespace framerace {

namespace {

/// Beyond this many boxes their captions would hide the picture.
constexpr std::size_t maxCaptions = 100;

cv::Scalar toBgr(Colour colour) {
    return {static_cast<double>(colour & 0xFF), static_cast<double>(colour >> 8 & 0xFF),
            static_cast<double>(colour >> 16 & 0xFF)};
}

void drawCaption(cv::Mat& canvas, const cv::Rect& box, const std::string& text, const cv::Scalar& colour,
                 int thickness) {
    const double scale = 0.22 * thickness;
    const int weight = std::max(1, thickness / 3);
    int descent = 0;
    const cv::Size size = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, weight, &descent);
    cv::Rect plate(0, 0, size.width + 2 * thickness, size.height + descent + 2 * thickness);
    plate.x = std::max(0, std::min(box.x - thickness / 2, canvas.cols - plate.width));
    plate.y = std::max(0, box.y - plate.height);
    cv::rectangle(canvas, plate, colour, cv::FILLED);
    cv::putText(canvas, text, plate.tl() + cv::Point(thickness, thickness + size.height),
                cv::FONT_HERSHEY_SIMPLEX, scale, cv::Scalar::all(0), weight, cv::LINE_AA);
}

void drawBoxes(cv::Mat& canvas, const Detections& found, Colour overlay) {
    const int thickness = std::max(2, std::max(canvas.cols, canvas.rows) / 700);
    for (std::size_t index = 0; index < found.items.size(); ++index) {
        const Detection& item = found.items[index];
        const cv::Rect box(item.box.x, item.box.y, item.box.width, item.box.height);
        const cv::Scalar colour = toBgr(labelColour(item.label, overlay));
        cv::rectangle(canvas, box, colour,
                      found.tracks && (*found.tracks)[index].bridged ? thickness / 2 : thickness);
        std::string caption = found.tracks ? "#" + std::to_string((*found.tracks)[index].id) : "";
        if (found.labels.size() > 1)
            caption += (caption.empty() ? "" : " ") + found.labels.at(item.label);
        if (!caption.empty() && found.items.size() <= maxCaptions)
            drawCaption(canvas, box, caption, colour, thickness);
    }
}

void drawHeat(cv::Mat& canvas, const Image& values) {
    cv::Mat colours;
    cv::applyColorMap(toMat(values.view()), colours, cv::COLORMAP_MAGMA);
    colours.copyTo(canvas);
}

} // namespace

Image annotate(const Result& result, const OverlayStyle& style) {
    if (!result.input.frame.hasPicture())
        throw InputError(result.input.frame.name +
                         ": there is no picture to draw on; write a .csv or .jsonl file");
    const Image source = result.input.frame.picture().onHost();
    const cv::Mat frame = toMat(source.view());
    Image annotated(source.size(), 3);
    cv::Mat canvas = toMat(annotated);
    if (frame.channels() == 1)
        cv::cvtColor(frame, canvas, cv::COLOR_GRAY2BGR);
    else
        frame.copyTo(canvas);
    const cv::Mat plain = style.opacity < 1 ? canvas.clone() : cv::Mat();

    const Box& region = result.input.region;
    cv::Mat inside = canvas(cv::Rect(region.x, region.y, region.width, region.height));
    match(
        result.output,
        [&](const Mask& mask) { inside.setTo(toBgr(style.colour), toMat(mask.pixels.view())); },
        [&](const Detections& found) { drawBoxes(canvas, inFrame(found, region), style.colour); },
        [&](const Picture& picture) {
            if (picture.pixels.channels() == 1)
                cv::cvtColor(toMat(picture.pixels.view()), inside, cv::COLOR_GRAY2BGR);
            else
                toMat(picture.pixels.view()).copyTo(inside);
        },
        [&](const Numbers&) {
            if (const auto map = mapOf(result))
                drawHeat(inside, map->values);
        },
        [](const Labels&) {});
    if (!plain.empty())
        cv::addWeighted(canvas, style.opacity, plain, 1 - style.opacity, 0, canvas);
    return annotated;
}

} // namespace framerace
