#pragma once

// How each thread of a pair's block chooses its members of the working set. See training.h for the terms.

#include "kernels/svm/gpu_workspace.h"

namespace framerace::svm {

constexpr int solverThreads = 256;
/// Thread t holds the members t, t + solverThreads, ... of the working set.
constexpr int perThread = workingSetSize / solverThreads;

struct Box {
    double floor;
    double ceiling;
};

FRAMERACE_HD Box boxOf(bool positive, const Lane& lane) {
    return positive ? Box{0, lane.firstCost} : Box{-lane.secondCost, 0};
}

FRAMERACE_HD void startLane(const Workspace& work, const Lane& lane, unsigned thread) {
    for (int row = thread; row < lane.size; row += solverThreads) {
        work.beta[lane.state + row] = 0;
        work.residuals[lane.state + row] = row < lane.positives ? 1 : -1;
    }
    if (!lane.whole())
        for (int member = thread; member < workingSetSize; member += solverThreads)
            work.members[lane.slot * workingSetSize + member] = -1;
}

struct BestTwo {
    double values[2] = {-HUGE_VAL, -HUGE_VAL};
    int rows[2] = {-1, -1};

    FRAMERACE_HD void offer(double value, int row) {
        if (value > values[0]) {
            values[1] = values[0];
            rows[1] = rows[0];
            values[0] = value;
            rows[0] = row;
        } else if (value > values[1]) {
            values[1] = value;
            rows[1] = row;
        }
    }
};

/// Thread t chooses among the rows t, t + solverThreads, ...: it keeps its four newest members, against
/// zigzagging, and adds the two that most want to rise and to fall. That needs no sort, and includes the
/// pair's extremes.
FRAMERACE_HD void renewMembers(const Workspace& work, const Lane& lane, unsigned thread) {
    static_assert(perThread == 8);
    int* members = work.members + lane.slot * workingSetSize + thread;
    const int kept[] = {members[0], members[solverThreads], members[2 * solverThreads],
                        members[3 * solverThreads]};
    BestTwo risers;
    BestTwo fallers;
    constexpr int ahead = 8; // Loads under way at once.
    for (int first = thread; first < lane.size; first += ahead * solverThreads) {
        double beta[ahead];
        double residuals[ahead];
        FRAMERACE_UNROLL
        for (int i = 0; i < ahead; ++i) {
            const std::size_t at = lane.state + std::min(first + i * solverThreads, lane.size - 1);
            beta[i] = work.beta[at];
            residuals[i] = work.residuals[at];
        }
        FRAMERACE_UNROLL
        for (int i = 0; i < ahead; ++i) {
            const int row = first + i * solverThreads;
            const Box box = boxOf(row < lane.positives, lane);
            if (row >= lane.size || row == kept[0] || row == kept[1] || row == kept[2] || row == kept[3])
                continue;
            if (beta[i] < box.ceiling)
                risers.offer(residuals[i], row);
            if (beta[i] > box.floor)
                fallers.offer(-residuals[i], row);
        }
    }
    FRAMERACE_UNROLL
    for (int i = 0; i < 2; ++i) {
        const int faller = fallers.rows[i];
        members[i * solverThreads] = risers.rows[i];
        members[(2 + i) * solverThreads] = faller == risers.rows[0] || faller == risers.rows[1] ? -1 : faller;
    }
    FRAMERACE_UNROLL
    for (int i = 0; i < 4; ++i)
        members[(4 + i) * solverThreads] = kept[i];
}

} // namespace framerace::svm
