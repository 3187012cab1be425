#pragma once

// A thread's part when the solved lanes of a grid vote on the queries.

#include "kernels/svm/gpu_workspace.h"

namespace framerace::svm {

constexpr int queriesPerVotingBlock = 1024;
constexpr int votingThreads = 256;
constexpr int queriesPerThread = queriesPerVotingBlock / votingThreads;

/// A solved lane.
struct Voter {
    Lane lane;
    int setting = 0; ///< Its place in the Election.
    int firstClass = 0;
    int secondClass = 0;
};

struct Election {
    int classes = 0;
    int queries = 0;
    const Voter* voters = nullptr;
    double* rho = nullptr;  ///< Of each voter. Not finite if its solution overflowed.
    int* votes = nullptr;   ///< By setting, class and query.
    int* winners = nullptr; ///< The class, by setting and query.
};

/// The threads of a warp take turns at the rows.
FRAMERACE_HD Threshold shareOfThreshold(const Workspace& work, const Lane& lane, unsigned thread) {
    Threshold own;
    double poison = 0; // Becomes NaN with any residual that is not finite.
    for (int row = thread; row < lane.size; row += 32) {
        const bool positive = row < lane.positives;
        const double beta = work.beta[lane.state + row];
        const double residual = work.residuals[lane.state + row];
        const bool canRise = beta < (positive ? lane.firstCost : 0);
        const bool canFall = beta > (positive ? 0 : -lane.secondCost);
        own.add(residual, canRise, canFall);
        poison += 0 * residual;
    }
    own.freeSum += poison;
    return own;
}

/// From the merged shares. Not finite if any residual is not.
FRAMERACE_HD double rhoOf(const Threshold& threshold) {
    return threshold.rho() + 0 * threshold.freeSum;
}

/// One voter's decision values for the queries firstQuery, firstQuery + votingThreads, ...
class Decisions {
public:
    FRAMERACE_HD Decisions(const Workspace& work, const Election& election, int firstQuery)
        : m_firstQuery(firstQuery) {
        FRAMERACE_UNROLL
        for (int i = 0; i < queriesPerThread; ++i)
            m_columns[i] = work.trainingRows + std::min(firstQuery + i * votingThreads, election.queries - 1);
    }

    /// The queries' kernel values with one of the lane's rows.
    FRAMERACE_HD void loadValues(float (&values)[queriesPerThread], const Workspace& work, const Lane& lane,
                                 int row) const {
        const float* shared = work.matrix + lane.position(row) * work.pitch;
        FRAMERACE_UNROLL
        for (int i = 0; i < queriesPerThread; ++i)
            values[i] = loadConstant(shared + m_columns[i]);
        lane.kernel.apply(values);
    }

    FRAMERACE_HD void add(double beta, const float (&values)[queriesPerThread]) {
        FRAMERACE_UNROLL
        for (int i = 0; i < queriesPerThread; ++i)
            m_sums[i] = std::fma(beta, static_cast<double>(values[i]), m_sums[i]);
    }

    FRAMERACE_HD void cast(const Election& election, const Voter& voter, double rho) const {
        FRAMERACE_UNROLL
        for (int i = 0; i < queriesPerThread; ++i) {
            const std::size_t winner = m_sums[i] - rho > 0 ? voter.firstClass : voter.secondClass;
            const std::size_t line = static_cast<std::size_t>(voter.setting) * election.classes + winner;
            if (const int query = m_firstQuery + i * votingThreads; query < election.queries)
                addTo(election.votes + line * election.queries + query, 1);
        }
    }

private:
    int m_firstQuery;
    int m_columns[queriesPerThread];
    double m_sums[queriesPerThread] = {};
};

FRAMERACE_HD void countVotesOf(const Election& election, std::size_t setting, int query) {
    const std::size_t before = setting * election.queries;
    if (query < election.queries)
        election.winners[before + query] =
            winnerOf(election.votes + before * election.classes + query, election.classes, election.queries);
}

} // namespace framerace::svm
