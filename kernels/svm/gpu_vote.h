#pragma once

// A thread's part in the votes of prediction, and in the second pass between them.

#include "kernels/svm/gpu_batch.h"

namespace framerace::svm {

constexpr int mostVotingWarps = 16;

constexpr int votingWarpsFor(int classes) {
    return divUp(classes, divUp(classes, mostVotingWarps));
}

/// The vote on one query, in which this thread has every `warps`-th class. A barrier goes before each of
/// tally() and conclude().
class Ballot {
public:
    FRAMERACE_HD Ballot(const VoteWork& work, const Batch& batch, bool second, int query, unsigned warp,
                        unsigned warps)
        : m_work(work),
          m_batch(batch),
          m_second(second),
          m_query(query),
          m_warp(warp),
          m_warps(warps),
          m_active(query < batch.queries.rows && (!second || work.open[query] != 0)) {}

    FRAMERACE_HD bool isActive() const { return m_active; }

    /// The padding is copied to the other GPUs with the rest.
    FRAMERACE_HD void clearPadding() const {
        if (!m_second && !m_active)
            for (int c = m_warp; c < m_work.classes; c += m_warps)
                m_batch.wanted[c * m_batch.pitch + m_query] = 0;
    }

    /// Bounds the errors of the sums that the pass before has computed.
    FRAMERACE_HD void setSlack(const Arithmetic& coarse, const Arithmetic& fine) const {
        if (firstClass() >= m_work.classes)
            return;
        const ErrorBound bound = errorBound(m_work.extent, m_second ? fine : coarse,
                                            std::max(m_work.columns, m_batch.queries.columns),
                                            m_batch.queries.squaredNorms[m_query]);
        for (int c = firstClass(); c < m_work.classes; c += m_warps)
            if (!m_second || m_batch.wanted[at(c)] != 0)
                m_work.slack[at(c)] = slackOf(bound, decisions().sum(c, c), m_work.weights[c]);
    }

    FRAMERACE_HD void tally() const {
        for (int c = firstClass(); c < m_work.classes; c += m_warps) {
            Tally votes;
            FRAMERACE_UNROLL_BY_8
            for (int other = 0; other < m_work.classes - 1; ++other)
                votes.add(decisions().outcome(c, other < c ? other : other + 1));
            m_work.tallies[at(c)] = votes;
        }
    }

    /// Gives the result, and after the first pass the classes that are wanted in double.
    FRAMERACE_HD void conclude() const {
        if (firstClass() >= m_work.classes)
            return;
        const VoteResult result(m_work.tallies + m_query, m_work.classes, pitch());
        if (!m_second)
            for (int c = firstClass(); c < m_work.classes; c += m_warps)
                m_batch.wanted[at(c)] = result.hangsOn(c, decisions());
        if (firstClass() > 0)
            return;
        if (!m_second)
            m_work.open[m_query] = !result.settled();
        m_work.results[m_query] =
            result.leader() | (m_second ? votedInDouble : 0) | (result.settled() ? 0 : stillInDoubt);
    }

private:
    FRAMERACE_HD int firstClass() const { return m_active ? m_warp : m_work.classes; }
    FRAMERACE_HD std::size_t pitch() const { return m_batch.pitch; }
    FRAMERACE_HD std::size_t at(int c) const { return c * pitch() + m_query; }
    FRAMERACE_HD DecisionValues decisions() const {
        return {m_work.classes,         m_work.rho,     m_batch.sums + m_query,
                m_work.slack + m_query, m_work.classes, pitch()};
    }

    const VoteWork& m_work;
    const Batch& m_batch;
    bool m_second;
    int m_query;
    unsigned m_warp;
    unsigned m_warps;
    bool m_active;
};

/// One of ModelPart::fineTiles tiles of vectors against the queries that want its class, fineTile at a time.
class Recount {
public:
    FRAMERACE_HD Recount(const ModelPart& part, const Batch& batch, unsigned tile, unsigned thread)
        : m_part(part),
          m_batch(batch),
          m_thread(thread),
          m_firstVector(part.fineStarts[tile]),
          m_class(part.classOf[m_firstVector]),
          m_vectors(std::min(+fineTile, part.start[m_class + 1] - m_firstVector)),
          m_listed(batch.listSizes[m_class]) {}

    FRAMERACE_HD int listed() const { return m_listed; }

    /// The vector or query that this thread names in the tile for the listed queries from `first` on.
    FRAMERACE_HD int row(int first) const {
        const int index = m_thread % fineTile;
        const int query = m_batch.lists[m_class * m_batch.pitch + std::min(first + index, m_listed - 1)];
        return m_thread < fineTile ? m_firstVector + std::min(index, m_vectors - 1) : query;
    }

    /// Short lists are the rule, so the threads take queries and classes as they come.
    FRAMERACE_HD void addSums(const FineTile& tile, int first) const {
        const int classes = m_part.allClasses;
        const double* coefficients = m_part.fine + static_cast<std::size_t>(m_firstVector) * classes;
        const int queries = std::min(+fineTile, m_listed - first);
        for (int item = m_thread; item < queries * classes; item += fineThreads) {
            const int slot = item / classes;
            const int other = item % classes;
            double sum = 0;
            FRAMERACE_UNROLL_BY_8
            for (int vector = 0; vector < m_vectors; ++vector)
                sum = std::fma(coefficients[vector * classes + other], tile.values[vector][slot], sum);
            addTo(m_batch.sums + (m_class * classes + other) * m_batch.pitch + tile.rows[fineTile + slot],
                  sum);
        }
    }

private:
    const ModelPart& m_part;
    const Batch& m_batch;
    unsigned m_thread;
    int m_firstVector;
    std::size_t m_class;
    int m_vectors;
    int m_listed;
};

} // namespace framerace::svm
