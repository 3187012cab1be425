// An OpenCV face detector with Framerace swapped in. It runs both on each frame and compares their boxes.
//
//     opencv_swap CASCADE.xml PICTURE_OR_VIDEO

#include "kernels/cascade/cascade.h"
#include "kernels/cuda/devices.h"

#include <opencv2/objdetect.hpp>
#include <opencv2/videoio.hpp>

#include <algorithm>
#include <iostream>

namespace {

int compareDetectors(const std::string& cascadeFile, const std::string& input) {
    // Framerace: load, and choose where to run.
    const auto cascade = framerace::Cascade::load(cascadeFile);
    framerace::cascade::Detector detector(
        {framerace::cuda::available() ? framerace::Target::Cuda : framerace::Target::Cpu});

    // OpenCV: load.
    cv::CascadeClassifier classifier(cascadeFile);

    cv::VideoCapture capture(input);
    if (!capture.isOpened())
        throw std::runtime_error(input + ": OpenCV cannot open it");
    bool allSame = true;
    for (cv::Mat frame; capture.read(frame);) {
        // OpenCV: detect.
        std::vector<cv::Rect> before;
        classifier.detectMultiScale(frame, before, 1.1, 3);

        // Framerace: detect, in the same pixels.
        const framerace::ImageView view{frame.data, frame.cols, frame.rows, frame.channels(), frame.step};
        std::vector<cv::Rect> after;
        for (const framerace::Detection& face :
             detector.run(view, {cascade}, {.scaleFactor = 1.1, .minNeighbors = 3}))
            after.emplace_back(face.box.x, face.box.y, face.box.width, face.box.height);

        const bool same = std::ranges::is_permutation(before, after);
        std::cout << "boxes: " << after.size()
                  << (same ? ", the same as OpenCV's\n" : ", NOT the same as OpenCV's\n");
        allSame = allSame && same;
    }
    return allSame ? 0 : 1;
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: opencv_swap CASCADE.xml PICTURE_OR_VIDEO\n";
        return 2;
    }
    try {
        return compareDetectors(argv[1], argv[2]);
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
