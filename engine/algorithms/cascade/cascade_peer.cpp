#include "engine/algorithms/cascade/cascade_peer.h"

#include "engine/algorithms/cascade/cascade_algorithm.h"
#include "engine/algorithms/cascade/cascade_files.h"
#include "engine/support/opencv.h"
#include "kernels/core/error.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

#include <limits>

namespace framerace {

namespace {

class CascadePeer final : public Backend {
public:
    explicit CascadePeer(int threads) : m_threads(threads) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        validate(operand.image);
        m_image = operand.image;
        m_options = toCascadeParams(params);
        validate(m_options);
        const std::vector<std::string>& values = params.files("cascade");
        std::vector<Loaded> loaded;
        for (std::size_t index = 0; index < values.size(); ++index) {
            // Our reader goes first: OpenCV checks no indices, and crashes on bad ones.
            const CascadeFile file = openCascade(values[index]);
            const bool unchanged = index < m_loaded.size() && m_loaded[index].source == file.cascade;
            loaded.push_back(unchanged ? m_loaded[index] : Loaded{file.cascade, load(file.path)});
        }
        m_loaded = std::move(loaded);
        m_result.labels = cascadeLabels(values);
    }

    void compute(std::stop_token stop) override {
        configureOpenCv(m_threads);
        m_result.items.clear();
        try {
            cv::Mat pixels = toMat(m_image);
            if (pixels.channels() > 1) {
                cv::cvtColor(pixels, m_gray, cv::COLOR_BGR2GRAY);
                pixels = m_gray;
            }
            if (m_options.equalize) {
                cv::equalizeHist(pixels, m_gray);
                pixels = m_gray;
            }
            for (int label = 0; label < std::ssize(m_loaded); ++label) {
                throwIfStopped(stop);
                detect(pixels, label);
            }
        } catch (const cv::Exception& error) {
            throw UnavailableError(fmt::format("OpenCV's detector failed: {}", error.err));
        }
    }

    Output output() const override { return m_result; }

private:
    struct Loaded {
        Cascade source;
        cv::CascadeClassifier classifier;
    };

    static cv::CascadeClassifier load(const std::string& path) {
        cv::CascadeClassifier classifier;
        try {
            if (classifier.load(path))
                return classifier;
        } catch (const cv::Exception& error) {
            // OpenCV's parser puts its message where the name of the function belongs.
            const std::string& cause = error.code == cv::Error::StsParseError ? error.func : error.err;
            throw UnavailableError(fmt::format("OpenCV cannot load {}: {}", path, cause));
        }
        throw UnavailableError(fmt::format("OpenCV cannot load {}", path));
    }

    void detect(const cv::Mat& gray, int label) {
        std::vector<cv::Rect> boxes;
        std::vector<int> neighbours;
        m_loaded[label].classifier.detectMultiScale(gray, boxes, neighbours, m_options.scaleFactor,
                                                    m_options.minNeighbors, 0,
                                                    {m_options.minSize.width, m_options.minSize.height},
                                                    {m_options.maxSize.width, m_options.maxSize.height});
        for (std::size_t index = 0; index < boxes.size(); ++index) {
            const cv::Rect& box = boxes[index];
            m_result.items.push_back({{box.x, box.y, box.width, box.height},
                                      index < neighbours.size() ? neighbours[index] : 1,
                                      std::numeric_limits<double>::quiet_NaN(),
                                      label});
        }
    }

    int m_threads;
    ImageView m_image;
    cascade::Params m_options;
    std::vector<Loaded> m_loaded;
    cv::Mat m_gray;
    Detections m_result;
};

std::string whyUnsupported(const Params& params) {
    const cascade::Params asked = toCascadeParams(params);
    const char* extra = asked.cannyPruning                            ? "Canny pruning"
                        : asked.biggestObject                         ? "the search for the biggest object"
                        : asked.followStageTree                       ? "following the stage tree"
                        : asked.scaling == cascade::Scaling::Features ? "scaling the features"
                                                                      : nullptr;
    return extra == nullptr ? "" : fmt::format("OpenCV 4 has no counterpart to {}", extra);
}

} // namespace

BackendSpec cascadePeer() {
    return {"opencv", BackendKind::Peer,
            [](const Resources& resources) { return std::make_unique<CascadePeer>(resources.threads); },
            whyUnsupported};
}

} // namespace framerace
