// Holds every public class to the one shape of interface, on every target.

#include "kernels/canny/canny.h"
#include "kernels/knn/knn.h"
#include "kernels/primitives/primitives.h"
#include "kernels/svm/svm.h"
#include "kernels/window/window.h"
#include "tests/library/samples.h"

using namespace framerace;
using namespace framerace::test;

Q_DECLARE_METATYPE(Execution)

namespace {

void checkUnprepared(Phases& phases) {
    VERIFY_CONTAINS(thrownBy<InputError>([&] { phases.upload(); }), "call prepare() first");
    QVERIFY_THROWS_EXCEPTION(InputError, phases.compute());
    QVERIFY_THROWS_EXCEPTION(InputError, phases.download());
    QVERIFY_THROWS_EXCEPTION(InputError, phases.process());
    QCOMPARE(phases.traffic().uploaded + phases.traffic().downloaded, 0U);
}

void runOneByOne(Phases& phases) {
    phases.upload();
    phases.compute();
    phases.compute();
    phases.download();
}

/// `make` returns an object that is ready for prepare(), and `isRight` judges its result. `input` and `rest`
/// are the arguments of prepare() and run().
template <typename Input>
void checkShape(const auto& make, const auto& isRight, const Input& input, const auto&... rest) {
    auto first = make();
    checkUnprepared(first);

    first.prepare(input, rest...);
    auto moved = std::move(first);
    runOneByOne(moved);
    QVERIFY(isRight(moved.result()));

    auto assigned = make();
    assigned = std::move(moved);
    Phases& phases = assigned;
    phases.process();
    QVERIFY(isRight(assigned.result()));

    std::stop_source source;
    source.request_stop();
    QVERIFY_THROWS_EXCEPTION(Cancelled, phases.process(source.get_token()));
    QVERIFY_THROWS_EXCEPTION(Cancelled, assigned.run(input, rest..., source.get_token()));

    Input invalid{};
    if constexpr (requires { invalid.rows; })
        invalid.rows = -1; // The SVM accepts an empty batch of queries.
    QVERIFY_THROWS_EXCEPTION(InputError, assigned.prepare(invalid, rest...));
    checkUnprepared(phases);
    QVERIFY(isRight(assigned.run(input, rest...)));
}

} // namespace

class PhasesTest : public QObject {
    Q_OBJECT

    Execution m_execution;

    template <typename Algorithm>
    auto maker() const {
        return [this] { return Algorithm(m_execution); };
    }

private Q_SLOTS:
    void initTestCase_data() {
        QTest::addColumn<Execution>("execution");
        QTest::newRow("serial") << Execution{Target::Serial};
        QTest::newRow("cpu") << Execution{Target::Cpu};
        QTest::newRow("cuda") << Execution{Target::Cuda};
    }

    void init() {
        QFETCH_GLOBAL(Execution, execution);
        if (execution.target == Target::Cuda)
            REQUIRE_GPU();
        m_execution = execution;
    }

    void cannyDetector() {
        const auto isRight = [](const canny::MaskView& mask) { return showsOnlyTheHorizon(mask.toImage()); };
        checkShape(maker<canny::Detector>(), isRight, horizon().view(), canny::Params{});
    }

    void cascadeDetector() {
        checkShape(maker<cascade::Detector>(), isTheFace, head().view(), std::vector{faceCascade()},
                   cascade::Params{.minSize = {60, 60}});
    }

    void windowDetector() {
        checkShape(maker<window::Detector>(), isTheFace, head().view(), faceCascade(),
                   window::Params{.scaleFactor = 1.2, .minNeighbors = 1});
    }

    void knnSearcher() {
        const auto make = [&] {
            knn::Searcher searcher(m_execution);
            searcher.setReferences(pointRows<float>, pointLabels);
            return searcher;
        };
        const auto isRight = [](const knn::Neighbours& found) {
            return holds(found.rows.values(), {0, 1, 1, 0, 2, 3, 3, 2}) && holds(found.labels, {1, 1, 2, 2});
        };
        checkShape(make, isRight, pointRows<float>, knn::Params{.k = 2});
    }

    void svmTrainer() {
        const auto isRight = [](const svm::Training& training) {
            return holds(training.model.vectors.view().values(), {2, 8});
        };
        checkShape(maker<svm::Trainer>(), isRight, pointRows<double>, pointLabels,
                   svm::Params{{svm::KernelType::Linear}});
    }

    void svmPredictor() {
        const svm::Model model = svm::train(pointRows<double>, pointLabels, {}).model;
        const auto isRight = [](std::span<const int> labels) { return holds(labels, {1, 1, 2, 2}); };
        checkShape([&] { return svm::Predictor(model, m_execution); }, isRight, pointRows<double>);
    }

    void aPredictorTakesModelAfterModel() {
        svm::Predictor predictor(m_execution);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { predictor.run(pointRows<double>); }),
                        "call setModel() first");
        for (const std::array<int, 4>& labels : {pointLabels, {7, 7, 5, 5}}) {
            predictor.setModel(svm::train(pointRows<double>, labels, {}).model);
            checkUnprepared(predictor);
            QVERIFY(std::ranges::equal(predictor.run(pointRows<double>), labels));
        }
        QVERIFY_THROWS_EXCEPTION(InputError, predictor.setModel({}));
        checkUnprepared(predictor);
        QVERIFY(predictor.result().empty());
    }

    void arrayPrimitives() {
        using namespace primitives;
        const Floats input = points<float>;
        checkShape(
            maker<Cube>(),
            [](Floats cubes) {
                return holds(cubes, {1, 8, 512, 729});
            },
            input, Params{});
        checkShape(
            maker<Scan>(),
            [](Floats sums) {
                return holds(sums, {1, 3, 11, 20});
            },
            input, Params{});
        checkShape(
            maker<Reduce>(), [](Floats least) { return holds(least, {1}); }, input, Params{Reduction::Min});
    }

    void picturePrimitives() {
        using namespace primitives;
        const auto isEqualized = [](const ImageView& image) { return image.row(1)[0] == 170; };
        checkShape(maker<Equalize>(), isEqualized, tinyPicture, Params{});
        const auto sumsSquares = [](const IntegralTable<std::uint32_t>& table) {
            return table.row(2)[2] == 30;
        };
        checkShape(maker<Integral<std::uint32_t>>(), sumsSquares, tinyPicture,
                   Params{.kind = IntegralKind::Squared});
    }

    void aPrimitiveFollowsItsParameters() {
        using namespace primitives;
        Reduce reduce(m_execution);
        QVERIFY(holds(reduce.run(points<float>, {Reduction::Min}), {1}));
        QVERIFY_THROWS_EXCEPTION(InputError, reduce.run(points<float>, {Reduction{2}}));
        QVERIFY(holds(reduce.run(points<float>), {20}));
    }
};

QTEST_GUILESS_MAIN(PhasesTest)
#include "phases_test.moc"
