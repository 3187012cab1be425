#pragma once

// The SIMD loops. Lanes run across references, so each lane adds its features up in OpenCV's order.

#include "kernels/knn/bound.h"
#include "kernels/knn/key.h"
#include "kernels/knn/knn.h"

namespace framerace::knn::cpu {

/// The references in visiting order, in panels of Kernels::panelRows that are stored feature by feature.
struct Panels {
    Matrix<float> values; ///< A row for each panel.
    std::vector<float> terms;
    std::vector<int> order;
    std::vector<float> centre;
    Bound bound;
};

/// Some queries to search for in some panels.
struct Task {
    MatrixView<float> queries;
    int k = 0;
    int firstPanel = 0;
    int endPanel = 0;
    Key* best = nullptr; ///< Receives k keys for each query, in no order.
};

/// One thread's memory, which only grows.
struct Scratch {
    Matrix<float> panel;
    std::vector<float> queries;
    std::vector<float> terms;
    std::vector<double> norms;
};

struct Kernels {
    int panelRows;
    int queryBlock; ///< Queries are filtered this many at a time.
    void (*search)(const Panels& panels, const Task& task, Scratch& scratch, const std::stop_token& stop);
};

/// Those for the best instruction set of this CPU.
const Kernels& kernels();

} // namespace framerace::knn::cpu
