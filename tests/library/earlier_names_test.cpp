// A program written against version 0.1. It must keep compiling and passing, so it uses no later name.

#include "kernels/canny/canny.h"
#include "kernels/cascade/cascade.h"
#include "kernels/core/error.h"
#include "kernels/core/execution.h"
#include "kernels/core/geometry.h"
#include "kernels/core/image.h"
#include "kernels/core/matrix.h"
#include "kernels/cuda/devices.h"
#include "kernels/knn/knn.h"
#include "kernels/opencl/devices.h"
#include "kernels/primitives/primitives.h"
#include "kernels/svm/svm.h"
#include "kernels/window/window.h"
#include "tests/library/samples.h"

using namespace framerace;
using namespace framerace::test;

namespace {

/// A user's own primitive.
class Negate : public primitives::ArrayPrimitive {
public:
    void prepare(const primitives::Floats& input) override { m_input = input; }

    void compute(const std::stop_token& stop) override {
        throwIfStopped(stop);
        m_output.resize(m_input.size());
        std::ranges::transform(m_input, m_output.begin(), std::negate());
    }

    primitives::Floats result() const override { return m_output; }

private:
    primitives::Floats m_input;
    std::vector<float> m_output;
};

std::stop_token stopped() {
    std::stop_source source;
    source.request_stop();
    return source.get_token();
}

} // namespace

class EarlierNamesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cannyEdges() {
        const Image picture = horizon();
        const canny::Params params{.filterSize = 3, .norm = canny::Norm::L1, .mask = canny::MaskFormat::Bits};
        QVERIFY(showsOnlyTheHorizon(canny::detect(picture.view(), params, {Target::Serial})));

        canny::Detector detector({.threads = 2});
        QCOMPARE(detector.traffic().uploaded, 0U);
        detector.prepare(picture.view(), params);
        detector.upload();
        detector.compute();
        detector.download();
        QVERIFY(showsOnlyTheHorizon(detector.result().toImage()));
        QCOMPARE(canny::drawStep(picture.view(), params, canny::Step::Suppressed).row(15)[9],
                 canny::strongPeak);
        QVERIFY_THROWS_EXCEPTION(InputError, canny::validate({.filterSize = canny::maxFilterSize + 2}));
    }

    void cascadeDetection() {
        const Image picture = head();
        const Cascade cascade = faceCascade();
        const CascadeOptions options{.scaleFactor = 1.2, .minSize = {60, 60}, .scaling = Scaling::Image};
        const std::vector<Detection> found = cascade.detect(picture.view(), options);
        QVERIFY(isTheFace(found));

        CascadeDetector detector({Target::Serial});
        QVERIFY(detector.detections().empty());
        QCOMPARE(detector.traffic().uploaded, 0U);
        QVERIFY(detector.detect(picture.view(), {cascade}, options) == found);
        QVERIFY_THROWS_EXCEPTION(Cancelled, detector.detect(picture.view(), {cascade}, options, stopped()));
        detector.prepare(picture.view(), {cascade}, options);
        detector.upload();
        detector.compute();
        detector.download();
        QVERIFY(detector.detections() == found);

        const CascadeTrace trace = traceCascades(picture.view(), {cascade}, options);
        QVERIFY(std::ssize(trace.candidates) >= found[0].neighbours);
        QCOMPARE(trace.funnels[0].back(), std::ssize(trace.candidates));
        const CascadeOptions tooFine{.scaleFactor = CascadeOptions::minScaleFactor,
                                     .scaling = Scaling::Features};
        QVERIFY_THROWS_EXCEPTION(InputError, validate(tooFine));
        QVERIFY_THROWS_EXCEPTION(InputError, framerace::validate(tooFine));
    }

    void slidingWindow() {
        const Image picture = head();
        const Cascade cascade = faceCascade();
        const WindowOptions options{.balancing = Balancing::Static, .output = HitBuffer::Atomic};
        WindowDetector detector;
        QVERIFY(detector.detections().empty());
        QVERIFY(isTheFace(detector.detect(picture.view(), cascade, options)));
        detector.prepare(picture.view(), cascade, options);
        detector.process();
        QVERIFY(isTheFace(detector.detections()));
        QVERIFY(detector.windowCount() > 0);

        const Matrix<float> scores = windowScores(picture.view(), cascade, options);
        QCOMPARE(std::ranges::max(scores.view().values()),
                 static_cast<float>(detector.detections()[0].score));
        QVERIFY(whyNoEnsemble(cascade, stumpCount(cascade)).empty());
        QVERIFY(!framerace::whyNoEnsemble(cascade, framerace::stumpCount(cascade) + 1).empty());
        const WindowOptions tooCoarse{.stride = WindowOptions::maxStride + 1};
        QVERIFY_THROWS_EXCEPTION(InputError, framerace::validate(tooCoarse));
    }

    void nearestNeighbours() {
        knn::Searcher searcher;
        searcher.setReferences(pointRows<float>, pointLabels);
        const knn::Neighbours found = searcher.search(pointRows<float>.slice(3, 1), {.k = 2});
        QVERIFY(holds(found.rows.values(), {3, 2}));
        QVERIFY(holds(found.distances.values(), {0, 1}));
        QVERIFY(holds(found.labels, {2}));
        QCOMPARE(searcher.path(), knn::Path::Single);
    }

    void supportVectorMachines() {
        const svm::TrainParams params{.kernel = {svm::KernelType::Linear}, .cost = 4};
        double done = 0;
        svm::Trainer trainer({Target::Serial});
        const svm::Training training =
            trainer.train(pointRows<double>, pointLabels, params, [&](double share) { done = share; });
        QCOMPARE(done, 1.0);
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 trainer.train(pointRows<double>, pointLabels, params, {}, stopped()));
        QCOMPARE(training.model.counts, std::vector({1, 1}));
        QCOMPARE(svm::predict(svm::train(pointRows<double>, pointLabels, params).model, pointRows<double>),
                 std::vector({1, 1, 2, 2}));

        svm::Predictor predictor(svm::parseModel(svm::formatModel(training.model), "text"), {.threads = 1});
        QVERIFY(predictor.result().empty());
        predictor.prepare(pointRows<double>);
        predictor.process();
        QVERIFY(holds(predictor.result(), {1, 1, 2, 2}));
        QCOMPARE(predictor.rechecks().exactly, 0);
    }

    void primitiveFactories() {
        using namespace primitives;
        QVERIFY(holds(makeCube({})->run(points<float>), {1, 8, 512, 729}));
        QVERIFY(holds(makeReduce({}, Reduction::Sum)->run(points<float>), {20}));
        QVERIFY(holds(makeReduce({}, Reduction::Min, ReduceMethod::Tree)->run(points<float>), {1}));
        QCOMPARE(makeEqualize({})->run(tinyPicture).row(1)[0], 170);
        QCOMPARE(makeIntegral<std::uint32_t>({}, IntegralKind::Upright)->run(tinyPicture).row(2)[2], 10U);
        QCOMPARE(makeIntegral<std::uint64_t>({}, IntegralKind::Squared)->run(tinyPicture).row(2)[2], 30U);

        const std::unique_ptr<Primitive<Floats, Floats>> scan = makeScan({Target::Serial});
        scan->prepare(points<float>);
        scan->upload();
        scan->compute({});
        scan->download();
        QVERIFY(holds(scan->result(), {1, 3, 11, 20}));
        QCOMPARE(scan->traffic().uploaded, 0U);
        QVERIFY_THROWS_EXCEPTION(Cancelled, scan->run(points<float>, stopped()));
    }

    void aUsersOwnPrimitive() {
        Negate negate;
        QVERIFY(holds(negate.run(points<float>), {-1, -2, -8, -9}));
        QVERIFY_THROWS_EXCEPTION(Cancelled, negate.run(points<float>, stopped()));
    }

    void devices() {
        QCOMPARE(cuda::available(), cuda::platform().whyOff.empty());
        QVERIFY_THROWS_EXCEPTION(UnavailableError, cuda::device(-1));
        const Execution absent{.target = Target::Cuda, .gpus = {-1}};
        QVERIFY_THROWS_EXCEPTION(UnavailableError, primitives::makeCube(absent));
        const opencl::DeviceInfo integrated{.type = opencl::DeviceType::Gpu, .sharesHostMemory = true};
        QCOMPARE(integrated.kind(), "integrated GPU");
    }
};

QTEST_GUILESS_MAIN(EarlierNamesTest)
#include "earlier_names_test.moc"
