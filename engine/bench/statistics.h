#pragma once

#include <limits>
#include <vector>

namespace framerace::bench {

inline constexpr double noValue = std::numeric_limits<double>::quiet_NaN();

/// Fewer rounds say nothing about the noise, so they give no interval.
inline constexpr int fewestForInterval = 3;

/// A value with its 95 % confidence interval, if it has one.
struct Estimate {
    double value = noValue;
    double low = noValue;
    double high = noValue;

    /// For a constant. A single measurement is written Estimate{value}, and has no interval.
    static Estimate exactly(double value) { return {value, value, value}; }
    bool known() const;
    bool hasInterval() const;
    /// Half the interval's width as a share of the value.
    double noise() const;
    Estimate scaled(double factor) const { return {value * factor, low * factor, high * factor}; }
};

/// For independent values. From six on, the interval lies between two of them and assumes nothing about their
/// distribution. With fewer it is Student's, on their logarithms.
Estimate medianOf(std::vector<double> values);

/// For independent values, with Student's interval.
Estimate meanOf(const std::vector<double>& values);

/// The relative errors of the two are added in squares. Unknown unless both are above zero.
Estimate ratioOf(const Estimate& numerator, const Estimate& denominator);

/// The ratio of `after` to `before`, two sets of independent times, with an interval that misses the truth
/// with the chance `risk`. This is Yuen's method on the logarithms, which a few disturbed values do not
/// upset.
Estimate changeBetween(const std::vector<double>& before, const std::vector<double>& after, double risk);

enum class Statistic { Median, Mean };

/// Raw samples in milliseconds, in the order in which they were taken. Those of one round are not
/// independent, so the estimates go by one value for each round.
class Timings {
public:
    Timings() = default;
    /// `roundSizes` counts the samples of each round; without it, each sample is a round. `runSizes` counts
    /// the rounds of each run that was pooled. Throws InputError if they do not add up.
    explicit Timings(std::vector<double> samples, std::vector<int> roundSizes = {},
                     std::vector<int> runSizes = {});

    /// Keeps whole nanoseconds, so that files are short and hold exactly what was analysed.
    void addRound(const std::vector<double>& milliseconds);
    /// Adds a round of one sample.
    void add(double milliseconds) { addRound({milliseconds}); }
    /// Appends the rounds of another run. The intervals then also cover the spread between the runs.
    void pool(const Timings& other);

    const std::vector<double>& samples() const { return m_samples; }
    const std::vector<int>& roundSizes() const { return m_roundSizes; }
    /// Empty unless runs were pooled.
    const std::vector<int>& runSizes() const { return m_runSizes; }
    int count() const { return static_cast<int>(m_samples.size()); }
    int rounds() const { return static_cast<int>(m_roundSizes.size()); }
    std::vector<double> roundValues(Statistic statistic) const;

    const Estimate& median() const { return m_median; }
    const Estimate& mean() const { return m_mean; }
    const Estimate& by(Statistic statistic) const { return statistic == Statistic::Mean ? m_mean : m_median; }

private:
    Estimate estimate(Statistic statistic) const;
    void update();

    std::vector<double> m_samples;
    std::vector<int> m_roundSizes;
    std::vector<int> m_runSizes;
    Estimate m_median;
    Estimate m_mean;
};

} // namespace framerace::bench
