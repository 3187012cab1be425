#pragma once

// A thread's part in sequential minimal optimisation. gpu_train_solver.cu finds the best of the threads'
// offers. See training.h for the terms.

#include "kernels/svm/float_pair.h"
#include "kernels/svm/gpu_working_set.h"
#include "kernels/svm/training.h"

namespace framerace::svm {

/// Bounds a launch, for progress and cancelling.
constexpr int stepsPerRound = 2048;
/// A working set is not worth solving far, while the rest of its pair stands still.
constexpr double partialGap = 0.1;

/// The gap at which a round ends. It is a little below the tolerance, so that the next round finds that met
/// in double.
FRAMERACE_HD float toleranceOfRound(const Workspace& work, const Lane& lane, double gap) {
    return std::fmax(0.99 * work.tolerance, lane.whole() ? 0 : partialGap * gap);
}

/// Turns a float's bits into an int that orders like it, and back.
FRAMERACE_HD int flipped(int bits) {
    return bits ^ (bits >> 31 & 0x7fffffff);
}

FRAMERACE_HD int keyOf(float value) {
    return flipped(bitsAs<int>(value));
}

FRAMERACE_HD float valueOf(int key) {
    return bitsAs<float>(flipped(key));
}

/// An element of an array in registers, which a run-time index would move to memory.
template <typename T>
FRAMERACE_HD T pick(const T (&values)[perThread], int index) {
    T value = values[0];
    FRAMERACE_UNROLL
    for (int i = 1; i < perThread; ++i)
        value = index == i ? values[i] : value;
    return value;
}

/// A warp's best member for one side of a step.
template <typename Residual>
struct Candidate {
    int key;
    int member;
    int line;        ///< Its row and column among the kernel values.
    float curvature; ///< For the riser, its diagonal value.
    Residual residual;
    double room; ///< How far its β can move.
};

/// A thread's member `best`, which most wants to rise.
struct RiserOffer {
    int key;
    int best;
    int lowestKey; ///< Of the negated residual of the member that most wants to fall.
};

/// A thread's member `best`, whose fall would gain the most.
struct FallerOffer {
    int key;
    int best;
    float curvature;
};

/// From the largest keys of all RiserOffers.
FRAMERACE_HD bool gapReaches(float tolerance, int key, int lowestKey) {
    return valueOf(key) + valueOf(lowestKey) >= tolerance;
}

/// One thread's members of a working set. Choices are made in float, and steps are booked more finely.
/// `Shared` is whether the matrix holds what all settings of a grid share, and not kernel values.
template <bool Shared, typename Residual>
class Members {
public:
    /// `beta` has room for a working set, and is the block's.
    FRAMERACE_HD Members(const Workspace& work, const Lane& lane, double* beta, unsigned thread)
        : m_work(work),
          m_lane(lane),
          m_beta(beta),
          m_thread(thread),
          m_values(lane.scratch < 0 ? work.matrix : work.scratch + lane.scratch),
          m_pitch(lane.scratch < 0 ? work.pitch : lane.setSize()) {
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e) {
            const int row = rowOf(e);
            m_lines[e] = row < 0 ? 0 : lane.scratch < 0 ? lane.position(row) : memberOf(e);
            m_diagonal[e] = m_values[m_lines[e] * (m_pitch + 1)];
            if (Shared && lane.scratch < 0)
                m_diagonal[e] = lane.kernel(m_diagonal[e]);
            if (row >= 0) {
                m_positive |= unsigned{row < lane.positives} << e;
                setBeta(e, work.beta[lane.state + row]);
            }
        }
    }

    FRAMERACE_HD int memberOf(int e) const { return e * solverThreads + m_thread; }

    /// -1 for an empty place.
    FRAMERACE_HD int rowOf(int e) const {
        if (m_lane.whole())
            return memberOf(e) < m_lane.size ? memberOf(e) : -1;
        return m_work.members[m_lane.slot * workingSetSize + memberOf(e)];
    }

    /// Loads the residuals. The extremes are the highest that can rise, and the negated lowest that can fall.
    FRAMERACE_HD void findExtremes(double (&residuals)[perThread], double (&extremes)[2]) const {
        extremes[0] = extremes[1] = -HUGE_VAL;
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e) {
            const int row = rowOf(e);
            residuals[e] = row < 0 ? 0 : m_work.residuals[m_lane.state + row];
            extremes[0] = std::fmax(extremes[0], m_canRise >> e & 1 ? residuals[e] : -HUGE_VAL);
            extremes[1] = std::fmax(extremes[1], m_canFall >> e & 1 ? -residuals[e] : -HUGE_VAL);
        }
    }

    /// Takes the extremes of the whole block, and returns the gap.
    FRAMERACE_HD double centre(const double (&residuals)[perThread], const double (&extremes)[2]) {
        m_shift = extremes[0];
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e)
            m_residuals[e] = Residual(residuals[e] - m_shift);
        return extremes[0] + extremes[1];
    }

    /// `rounded` receives the residuals of the members that can fall, and infinity for the others.
    FRAMERACE_HD RiserOffer offerRiser(float (&rounded)[perThread]) const {
        float highest = -HUGE_VALF;
        float lowest = HUGE_VALF;
        int best = 0;
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e) {
            rounded[e] = used(e) ? static_cast<float>(m_residuals[e]) : 0;
            if ((m_canRise >> e & 1) != 0 && rounded[e] >= highest) {
                highest = rounded[e];
                best = e;
            }
            rounded[e] = m_canFall >> e & 1 ? rounded[e] : HUGE_VALF;
            lowest = std::fmin(lowest, rounded[e]);
        }
        return {keyOf(highest), best, keyOf(-lowest)};
    }

    FRAMERACE_HD Candidate<Residual> candidate(const RiserOffer& offer) const {
        const int e = offer.best;
        return {offer.key,           memberOf(e),          pick(m_lines, e),
                pick(m_diagonal, e), pick(m_residuals, e), box(e).ceiling - m_beta[memberOf(e)]};
    }

    FRAMERACE_HD void loadRow(float (&row)[perThread], int line) const {
        const float* values = m_values + line * m_pitch;
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e)
            row[e] = used(e) ? loadConstant(values + m_lines[e]) : 0;

        if (Shared && m_lane.scratch < 0)
            m_lane.kernel.apply(row);
    }

    FRAMERACE_HD FallerOffer offerFaller(const float (&rounded)[perThread], const Candidate<Residual>& riser,
                                         const float (&riserRow)[perThread]) const {
        const float highest = valueOf(riser.key);
        const float riserDiagonal = riser.curvature;
        float bestGain = 0;
        float bestCurvature = 1;
        int best = 0;
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e) {
            const float slope = highest - rounded[e];
            // Grouped so that nothing is lost where the three values are close.
            const float curvature = std::fmax((riserDiagonal - riserRow[e]) + (m_diagonal[e] - riserRow[e]),
                                              static_cast<float>(leastCurvature));
            const float gain = roughQuotient(slope * slope, curvature);
            if (slope > 0 && gain >= bestGain) {
                bestGain = gain;
                bestCurvature = curvature;
                best = e;
            }
        }
        return {keyOf(bestGain), best, bestCurvature};
    }

    FRAMERACE_HD Candidate<Residual> candidate(const FallerOffer& offer) const {
        const int e = offer.best;
        return {offer.key,       memberOf(e),          pick(m_lines, e),
                offer.curvature, pick(m_residuals, e), m_beta[memberOf(e)] - box(e).floor};
    }

    /// Moves the two as far as pays, or returns false if nothing does.
    FRAMERACE_HD bool advance(const Candidate<Residual> riser, const Candidate<Residual> faller,
                              const float (&riserRow)[perThread]) {
        float fallerRow[perThread];
        loadRow(fallerRow, faller.line);
        // Any length does, as long as it is the one that is booked.
        const double ideal = roughQuotient(differenceOf(riser.residual, faller.residual), faller.curvature);
        const double length = std::fmin(ideal, std::fmin(riser.room, faller.room));
        if (faller.key <= 0 || !(length > 0))
            return false;

        move(riser.member, length, length == riser.room);
        move(faller.member, -length, length == faller.room);
        const Residual booked(length);
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e)
            if (used(e))
                m_residuals[e] = afterStep(m_residuals[e], booked, fallerRow[e], riserRow[e]);
        return true;
    }

    FRAMERACE_HD void storeWhole() const {
        FRAMERACE_UNROLL
        for (int e = 0; e < perThread; ++e) {
            if (const int row = rowOf(e); row >= 0) {
                m_work.beta[m_lane.state + row] = m_beta[memberOf(e)];
                m_work.residuals[m_lane.state + row] = static_cast<double>(m_residuals[e]) + m_shift;
            }
        }
    }

    /// How far the β of member e, which is that row, has moved in this round.
    FRAMERACE_HD double changeOf(int e, int row) const {
        return row < 0 ? 0 : m_beta[memberOf(e)] - m_work.beta[m_lane.state + row];
    }

    FRAMERACE_HD void storeChange(int e, int row, double amount, int place) const {
        m_work.beta[m_lane.state + row] = m_beta[memberOf(e)];
        m_work.changes[m_lane.slot * workingSetSize + place] = {amount, m_lane.position(row)};
    }

private:
    /// The same for all threads.
    FRAMERACE_HD bool used(int e) const { return e * solverThreads < m_lane.size; }
    FRAMERACE_HD Box box(int e) const { return boxOf(m_positive >> e & 1, m_lane); }

    FRAMERACE_HD void setBeta(int e, double beta) {
        m_beta[memberOf(e)] = beta;
        m_canRise = (m_canRise & ~(1U << e)) | unsigned{beta < box(e).ceiling} << e;
        m_canFall = (m_canFall & ~(1U << e)) | unsigned{beta > box(e).floor} << e;
    }

    FRAMERACE_HD void move(int member, double amount, bool toBound) {
        if (member % solverThreads != static_cast<int>(m_thread))
            return;
        const int e = member / solverThreads;
        setBeta(e, !toBound ? m_beta[member] + amount : amount > 0 ? box(e).ceiling : box(e).floor);
    }

    const Workspace& m_work;
    const Lane& m_lane;
    double* m_beta;
    unsigned m_thread;
    const float* m_values;
    std::size_t m_pitch;
    double m_shift = 0;
    Residual m_residuals[perThread];
    float m_diagonal[perThread];
    int m_lines[perThread];
    unsigned m_positive = 0; ///< A bit for each member, as in the next two.
    unsigned m_canRise = 0;
    unsigned m_canFall = 0;
};

} // namespace framerace::svm
