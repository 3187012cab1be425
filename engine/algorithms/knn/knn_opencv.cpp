#include "engine/algorithms/knn/knn_opencv.h"

#include "engine/support/opencv.h"
#include "kernels/core/error.h"

#include <opencv2/ml.hpp>

#include <numeric>

namespace framerace {

namespace {

/// OpenCV keeps labels as floats, which hold every integer up to this.
constexpr int maxExactLabel = 1 << 24;

cv::Mat toMat(MatrixView<float> rows) {
    return {rows.rows, rows.columns, CV_32F, const_cast<float*>(rows.data)};
}

template <typename T>
Matrix<T> toMatrix(const cv::Mat& floats) {
    return Matrix<T>::copyOf(MatrixView<float>{floats.ptr<float>(), floats.rows, floats.cols});
}

cv::Ptr<cv::ml::KNearest> train(const Rows& rows, const std::vector<int>& labels) {
    auto model = cv::ml::KNearest::create();
    model->train(toMat(rows.floats.view()), cv::ml::ROW_SAMPLE, labels);
    return model;
}

class OpenCvKnn final : public Backend {
public:
    explicit OpenCvKnn(int threads) : m_threads(threads) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_problem = operand.data.sharedProblem();
        const Rows& training = m_problem->training;
        if (std::ranges::any_of(training.labels,
                                [](int label) { return label < -maxExactLabel || label > maxExactLabel; }))
            throw UnavailableError("OpenCV rounds labels beyond 16,777,216");
        m_k = std::min(params.integer("k"), training.count());
        withOpenCv([&] {
            m_model = train(training, training.labels);
            m_votes.create(m_problem->queries.count(), 1, CV_32F);
            m_distances.create(m_votes.rows, m_k, CV_32F);
        });
    }

    void compute(std::stop_token stop) override {
        configureOpenCv(m_threads);
        // OpenCV cannot be stopped, so each call gets some 50 ms of work for each thread.
        const double queriesPerThread = std::max(1.0, std::floor(1e8 / workPerQuery()));
        const int step =
            static_cast<int>(std::min<double>(m_votes.rows, queriesPerThread * cv::getNumThreads()));
        for (int first = 0; first < m_votes.rows; first += step) {
            throwIfStopped(stop);
            const cv::Range part(first, std::min(first + step, m_votes.rows));
            withOpenCv([&] {
                m_model->findNearest(queries().rowRange(part), m_k, m_votes.rowRange(part), cv::noArray(),
                                     m_distances.rowRange(part));
            });
        }
        for (int query = 0; query < m_distances.rows; ++query)
            if (m_distances.at<float>(query, m_k - 1) == std::numeric_limits<float>::max())
                throw UnavailableError(
                    "OpenCV leaves out neighbours whose squared distance overflows a float");
    }

    Output output() const override {
        Labels labels = Labels::scored(toMatrix<int>(m_votes).view().values(), m_problem->queries.labels);
        NearestRows nearest{.distances = toMatrix<float>(m_distances)};
        constexpr double shortWork = 4e9;
        if (workPerQuery() * m_votes.rows <= shortWork && m_problem->training.count() <= maxExactLabel)
            withOpenCv([&] { nearest.rows = findRows(); });
        labels.basis = nearest;
        return labels;
    }

private:
    cv::Mat queries() const { return toMat(m_problem->queries.floats.view()); }

    /// In features compared. OpenCV sorts by insertion, and a row costs something beyond its features.
    double workPerQuery() const {
        return m_problem->training.count() * (m_problem->training.floats.columns() + 8.0) + 8.0 * m_k * m_k;
    }

    /// OpenCV tells only the neighbours' labels, so this searches again with row numbers for labels.
    Matrix<int> findRows() const {
        std::vector<int> numbers(m_problem->training.count());
        std::iota(numbers.begin(), numbers.end(), 0);
        cv::Mat rows;
        train(m_problem->training, numbers)->findNearest(queries(), m_k, cv::noArray(), rows);
        return toMatrix<int>(rows);
    }

    int m_threads;
    std::shared_ptr<const Problem> m_problem;
    int m_k = 0;
    cv::Ptr<cv::ml::KNearest> m_model;
    cv::Mat m_votes;
    cv::Mat m_distances;
};

} // namespace

BackendSpec openCvKnn() {
    return {.id = "opencv", .kind = BackendKind::Peer, .create = [](const Resources& resources) {
                return std::make_unique<OpenCvKnn>(resources.threads);
            }};
}

} // namespace framerace
