#include "engine/bench/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace framerace::bench {

namespace {

constexpr double tail = 0.025;

/// How many samples at each end lie outside the median's interval. The number of samples below the true
/// median is binomial, like heads in `count` tosses.
int samplesOutside(int count) {
    double logChance = -count * std::numbers::ln2;
    double chance = std::exp(logChance);
    int outside = 0;
    for (; outside < count / 2; ++outside) {
        logChance += std::log(static_cast<double>(count - outside) / (outside + 1));
        chance += std::exp(logChance);
        if (chance > tail)
            break;
    }
    return outside;
}

/// The 97.5 % quantile of Student's distribution: a table, then a series that is good to 0.1 %.
double studentQuantile(std::size_t freedom) {
    constexpr std::array first{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365};
    if (freedom <= first.size())
        return first[freedom - 1];
    const double inverse = 1.0 / static_cast<double>(freedom);
    return 1.95996 + inverse * (2.37227 + inverse * (2.8225 + inverse * 2.5558));
}

} // namespace

bool Estimate::known() const {
    return std::isfinite(value);
}

double Estimate::noise() const {
    return high == low ? 0 : (high - low) / (2 * value);
}

Estimate medianOf(std::vector<double> samples) {
    if (samples.empty())
        return {};
    std::sort(samples.begin(), samples.end());
    const int count = static_cast<int>(samples.size());
    const int outside = samplesOutside(count);
    return {std::midpoint(samples[(count - 1) / 2], samples[count / 2]), samples[outside],
            samples[count - 1 - outside]};
}

Estimate meanOf(const std::vector<double>& samples) {
    if (samples.empty())
        return {};
    const auto count = static_cast<double>(samples.size());
    const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
    const double mean = std::clamp(std::reduce(samples.begin(), samples.end()) / count, *least, *most);
    if (samples.size() == 1)
        return Estimate::exactly(mean);
    double squares = 0;
    for (const double sample : samples)
        squares += (sample - mean) * (sample - mean);
    const double reach = studentQuantile(samples.size() - 1) * std::sqrt(squares / (count - 1) / count);
    return {mean, std::max(mean - reach, *least), std::min(mean + reach, *most)};
}

Estimate ratioOf(const Estimate& numerator, const Estimate& denominator) {
    if (!(numerator.low > 0 && denominator.low > 0))
        return {};
    const auto below = [](const Estimate& estimate) { return std::log(estimate.value / estimate.low); };
    const auto above = [](const Estimate& estimate) { return std::log(estimate.high / estimate.value); };
    const double ratio = numerator.value / denominator.value;
    return {ratio, ratio / std::exp(std::hypot(below(numerator), above(denominator))),
            ratio * std::exp(std::hypot(above(numerator), below(denominator)))};
}

Timings::Timings(std::vector<double> samples)
    : m_samples(std::move(samples)), m_median(medianOf(m_samples)), m_mean(meanOf(m_samples)) {}

void Timings::add(double milliseconds) {
    constexpr double nanosecondsPerMs = 1e6;
    m_samples.push_back(std::round(milliseconds * nanosecondsPerMs) / nanosecondsPerMs);
    m_median = medianOf(m_samples);
    m_mean = meanOf(m_samples);
}

bool StopRule::satisfied(const Timings& timings, double spentMs, double nextMs) const {
    if (timings.count() == 0)
        return false;
    if (timings.count() >= maxSamples || spentMs + nextMs > capMs)
        return true;
    return timings.count() >= minSamples &&
           (timings.median().noise() <= targetNoise || spentMs >= patienceMs);
}

} // namespace framerace::bench
