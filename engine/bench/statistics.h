#pragma once

#include <limits>
#include <vector>

namespace framerace::bench {

inline constexpr double noValue = std::numeric_limits<double>::quiet_NaN();

/// Fewer samples say nothing about the noise.
inline constexpr int fewestForInterval = 3;

/// A value with its 95 % confidence interval.
struct Estimate {
    double value = noValue;
    double low = noValue;
    double high = noValue;

    static Estimate exactly(double value) { return {value, value, value}; }
    bool known() const;
    /// Half the interval's width as a share of the value.
    double noise() const;
    Estimate scaled(double factor) const { return {value * factor, low * factor, high * factor}; }
};

/// The interval lies between two of the samples and assumes nothing about their distribution. With fewer than
/// six it is their whole range, which covers less than 95 %.
Estimate medianOf(std::vector<double> samples);

/// With Student's interval, cut to the range of the samples.
Estimate meanOf(const std::vector<double>& samples);

/// The relative errors of the two are added in squares. Unknown unless both are above zero.
Estimate ratioOf(const Estimate& numerator, const Estimate& denominator);

enum class Statistic { Median, Mean };

/// Raw samples in milliseconds, in the order in which they were taken.
class Timings {
public:
    Timings() = default;
    explicit Timings(std::vector<double> samples);

    /// Keeps whole nanoseconds, so that files are short and hold exactly what was analysed.
    void add(double milliseconds);

    const std::vector<double>& samples() const { return m_samples; }
    int count() const { return static_cast<int>(m_samples.size()); }
    const Estimate& median() const { return m_median; }
    const Estimate& mean() const { return m_mean; }
    const Estimate& by(Statistic statistic) const { return statistic == Statistic::Mean ? m_mean : m_median; }

private:
    std::vector<double> m_samples;
    Estimate m_median;
    Estimate m_mean;
};

/// When one back end has been sampled enough at one setting.
struct StopRule {
    int minSamples = 0;
    int maxSamples = 0;
    double targetNoise = 0;
    double patienceMs = 0; ///< How long to go on past `minSamples` for the noise to fall.
    double capMs = 0;      ///< Overrides `minSamples`, but never the first sample.

    /// `spentMs` is all the time that this back end has used, and `nextMs` what another sample would take.
    bool satisfied(const Timings& timings, double spentMs, double nextMs) const;
};

} // namespace framerace::bench
