#pragma once

// How the tuned targets turn rounded sums into the reference's vote. docs/svm.md derives the bounds.
//
// For each query, class c has a sum of coefficient times kernel value against each other class, and in its
// own column c the mass: the same sum with each vector's largest coefficient magnitude.

#include "kernels/core/portable.h"
#include "kernels/svm/svm.h"

#include <cmath>

namespace framerace::svm {

constexpr double floatRounding = 0x1p-24;
constexpr double doubleRounding = 0x1p-53;

/// Exponents are cut off where exp() falls below these, and magnitudes outside tiny to 1 / tiny are not
/// trusted. That keeps underflow and overflow out of the bounds.
template <typename T>
constexpr double tiny = sizeof(T) == sizeof(float) ? 0x1p-40 : 0x1p-300;
template <typename T>
constexpr T leastExponent = sizeof(T) == sizeof(float) ? -28 : -208;

/// The roundings of one way to compute the sums.
struct Arithmetic {
    double rounding = 0; ///< Of one operation.
    double smallest = 0; ///< `tiny` of its type.
    double dot = 0;      ///< Of x·v, relative to |x| |v|.
    double sum = 0; ///< Of a sum over vectors, relative to the sum of magnitudes; the part not in double.
};

template <typename T>
constexpr Arithmetic arithmeticOf(double dotRoundings, double sumRoundings) {
    const double rounding = sizeof(T) == sizeof(float) ? floatRounding : doubleRounding;
    return {rounding, tiny<T>, dotRoundings * rounding, sumRoundings * rounding};
}

/// What the bounds need to know of a model.
struct Extent {
    Kernel kernel;
    int vectors = 0;
    double norm = 0;   ///< Of the longest vector, from the centre.
    double weight = 0; ///< The largest of the classes' weights.
};

/// A class's sums differ from the reference's by at most perMass * mass + perWeight * the class's weight.
struct ErrorBound {
    double perMass = 0;
    double perWeight = 0;
};

template <typename T>
FRAMERACE_HD T raised(T base, int exponent) {
    T result = 1;
    for (; exponent > 0; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return result;
}

/// `columns` is the larger of the query's and the model's, and `squaredNorm` the query's, from the centre.
FRAMERACE_HD ErrorBound errorBound(const Extent& model, const Arithmetic& arithmetic, int columns,
                                   double squaredNorm) {
    constexpr ErrorBound unbounded{0, HUGE_VAL};
    constexpr double margin = 1.0625; // Covers products of two errors, and this function's own roundings.
    constexpr double expRoundings = 8;
    constexpr double tanhRoundings = 16;
    const Kernel& kernel = model.kernel;
    const double u = arithmetic.rounding;
    const double small = arithmetic.smallest;
    const double x = std::sqrt(squaredNorm) + small;
    const double v = model.norm + small;
    const double gamma = std::fabs(kernel.gamma) + small * small;
    if (!((x + v + gamma + std::fabs(kernel.coef0) + model.weight) * small < 1))
        return unbounded;

    // The reference rounds too, and so do our norms and the sums in double.
    const double perColumns = 2 * (columns + 4.0) * doubleRounding;
    const double sum = arithmetic.sum + 2 * (model.vectors + 8.0) * doubleRounding;
    if (kernel.type == KernelType::Rbf) {
        const double exponent =
            gamma * (2 * arithmetic.dot * x * v + (4 * u + perColumns) * (x + v) * (x + v));
        if (kernel.gamma < 0 || !(exponent < 1))
            return unbounded;
        const double growth = exponent + exponent * exponent; // At least exp(exponent) - 1.
        return {margin * (growth + (1 + growth) * (expRoundings * u + sum)), 4 * small};
    }

    const double dot = arithmetic.dot + perColumns;
    const double argument = gamma * x * v + std::fabs(kernel.coef0) + small;
    double largest = x * v;
    double error = dot * largest;
    if (kernel.type == KernelType::Sigmoid) {
        largest = std::fmin(1.0, 2 * argument);
        error = (dot + 6 * u) * argument + tanhRoundings * u;
    } else if (kernel.type == KernelType::Polynomial) {
        const double relative = kernel.degree * (dot + 8 * u);
        if (relative > margin - 1)
            return unbounded;
        largest = raised(argument, kernel.degree);
        error = relative * largest;
    }
    if (!(largest * small * small < 1))
        return unbounded;
    return {0, margin * (error + sum * largest) + small * small};
}

/// A kernel value from a dot product of centred rows, and for RBF the sum of their -gamma |x|².
template <typename T>
FRAMERACE_HD T kernelOf(KernelType type, T gamma, T coef0, int degree, T dot, T terms) {
    if (type == KernelType::Rbf)
        return std::exp(std::fmin(std::fmax(std::fma(2 * gamma, dot, terms), T{leastExponent<T>}), T{0}));
    if (type == KernelType::Linear)
        return dot;
    const T argument = std::fma(gamma, dot, coef0);
    return type == KernelType::Sigmoid ? std::tanh(argument) : raised(argument, degree);
}

FRAMERACE_HD double slackOf(const ErrorBound& bound, double mass, double weight) {
    return bound.perMass * mass + bound.perWeight * weight;
}

enum class Outcome { Loss = -1, Doubt, Win };

FRAMERACE_HD Outcome opposite(Outcome outcome) {
    return static_cast<Outcome>(-static_cast<int>(outcome));
}

/// For the earlier class of a pair whose decision value is known to within `bound`.
FRAMERACE_HD Outcome outcomeOf(double value, double bound) {
    return static_cast<Outcome>(int{value > bound} - int{value < -bound});
}

/// One query's sums and their bounds, wherever they lie.
struct DecisionValues {
    int classes;
    const double* rho;
    const double* sums;  ///< Class c has its sum against class o at (c * pitch + o) * stride.
    const double* slack; ///< The bound of class c's sums is at c * stride.
    int pitch;
    std::size_t stride;

    FRAMERACE_HD double sum(int c, int other) const { return sums[(c * pitch + other) * stride]; }

    /// Of class c against another. Anything that is not a number is in doubt.
    FRAMERACE_HD Outcome outcome(int c, int other) const {
        const int i = c < other ? c : other;
        const int j = c < other ? other : c;
        const double value = sum(c, other) + sum(other, c) - rho[i * (2 * classes - i - 3) / 2 + j - 1];
        const double bound = slack[c * stride] + slack[other * stride];
        const Outcome ofEarlier = outcomeOf(value, bound);
        return c == i ? ofEarlier : opposite(ofEarlier);
    }
};

/// The votes that a class has for certain, and those that it may have besides.
struct Tally {
    short wins = 0;
    short doubts = 0;

    FRAMERACE_HD void add(Outcome outcome) {
        wins += outcome == Outcome::Win;
        doubts += outcome == Outcome::Doubt;
    }
};

/// The class with most certain votes, and whether the doubtful ones could change that.
class VoteResult {
public:
    /// Class c's tally is at c * stride.
    FRAMERACE_HD VoteResult(const Tally* tallies, int classes, std::size_t stride)
        : m_tallies(tallies), m_stride(stride), m_wins(tallies[0].wins) {
        for (int c = 1; c < classes; ++c) {
            if (const int wins = tallies[c * stride].wins; wins > m_wins) {
                m_leader = c;
                m_wins = wins;
            }
        }
        for (int c = 0; c < classes; ++c)
            m_settled &= c == m_leader || !couldWin(c);
    }

    FRAMERACE_HD int leader() const { return m_leader; }
    FRAMERACE_HD bool settled() const { return m_settled; }
    FRAMERACE_HD bool couldWin(int c) const {
        const Tally tally = m_tallies[c * m_stride];
        return tally.wins + tally.doubts + (c <= m_leader) > m_wins;
    }

    /// True if class c is in a doubtful decision that could change the winner.
    FRAMERACE_HD bool hangsOn(int c, const DecisionValues& decisions) const {
        if (m_settled || m_tallies[c * m_stride].doubts == 0)
            return false;
        for (int other = 0; other < decisions.classes; ++other)
            if (other != c && (couldWin(c) || couldWin(other)) &&
                decisions.outcome(c, other) == Outcome::Doubt)
                return true;
        return false;
    }

private:
    const Tally* m_tallies;
    std::size_t m_stride;
    int m_leader = 0;
    int m_wins;
    bool m_settled = true;
};

} // namespace framerace::svm
