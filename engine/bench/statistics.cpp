#include "engine/bench/statistics.h"

#include "kernels/core/error.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

namespace framerace::bench {

namespace {

constexpr double usualRisk = 0.05;

/// Each start of the program puts its code and data at other addresses, which moves all of its times together
/// by about this share. No round can show that, so no interval of a time is narrower.
constexpr double leastNoise = 0.02;

/// The range of fewer values holds their median with a chance below 95 %.
constexpr int fewestForRanks = 6;

/// How many values at each end lie outside the median's interval. The number of values below the true median
/// is binomial, like heads in `count` tosses.
int valuesOutside(int count) {
    double logChance = -count * std::numbers::ln2;
    double chance = std::exp(logChance);
    int outside = 0;
    for (; outside < count / 2; ++outside) {
        logChance += std::log(static_cast<double>(count - outside) / (outside + 1));
        chance += std::exp(logChance);
        if (chance > usualRisk / 2)
            break;
    }
    return outside;
}

/// The chance that Student's variable lies within ± sqrt(freedom) tan(angle), which is a finite series.
double studentCoverage(double angle, int freedom) {
    const bool odd = freedom % 2 == 1;
    const double cosine = std::cos(angle);
    double sum = 0;
    double term = odd ? cosine : 1;
    for (int power = odd ? 1 : 0; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

/// How many standard errors an interval reaches to each side.
double studentQuantile(int freedom, double risk) {
    constexpr int halvings = 40;
    double low = 0;
    double high = std::numbers::pi / 2;
    for (int step = 0; step < halvings; ++step) {
        const double middle = std::midpoint(low, high);
        (studentCoverage(middle, freedom) < 1 - risk ? low : high) = middle;
    }
    return std::sqrt(freedom) * std::tan(low);
}

double meanValue(const std::vector<double>& values) {
    const auto [least, most] = std::ranges::minmax(values);
    return std::clamp(std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()), least,
                      most);
}

double middle(std::vector<double> values) {
    std::ranges::sort(values);
    return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

double sumOfSquares(const std::vector<double>& values) {
    const double mean = meanValue(values);
    double squares = 0;
    for (const double value : values)
        squares += (value - mean) * (value - mean);
    return squares;
}

double studentReach(const std::vector<double>& values) {
    const int count = static_cast<int>(values.size());
    return studentQuantile(count - 1, usualRisk) * std::sqrt(sumOfSquares(values) / (count - 1) / count);
}

std::vector<double> logarithmsOf(std::vector<double> milliseconds) {
    constexpr double nanosecond = 1e-6;
    for (double& value : milliseconds)
        value = std::log(std::max(value, nanosecond));
    return milliseconds;
}

/// The mean without a fifth of the values at each end.
struct TrimmedMean {
    double value = 0;
    double squaredError = 0;
    int freedom = 0;

    explicit TrimmedMean(std::vector<double> values) {
        std::ranges::sort(values);
        const auto cut = std::ssize(values) / 5;
        const std::vector kept(values.begin() + cut, values.end() - cut);
        for (double& each : values)
            each = std::clamp(each, kept.front(), kept.back());
        value = meanValue(kept);
        freedom = static_cast<int>(kept.size()) - 1;
        squaredError = sumOfSquares(values) / freedom / (freedom + 1);
    }
};

/// One value for each of the consecutive groups with these sizes.
std::vector<double> summarised(const std::vector<double>& values, const std::vector<int>& sizes,
                               Statistic statistic) {
    std::vector<double> summaries;
    auto next = values.begin();
    for (const int size : sizes) {
        const std::vector group(next, next + size);
        summaries.push_back(statistic == Statistic::Mean ? meanValue(group) : middle(group));
        next += size;
    }
    return summaries;
}

bool addsUpTo(const std::vector<int>& sizes, int total) {
    return std::ranges::all_of(sizes, [](int size) { return size > 0; }) &&
           std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}) == total;
}

} // namespace

bool Estimate::known() const {
    return std::isfinite(value);
}

bool Estimate::hasInterval() const {
    return std::isfinite(low) && std::isfinite(high);
}

double Estimate::noise() const {
    return high == low ? 0 : (high - low) / (2 * value);
}

Estimate medianOf(std::vector<double> values) {
    if (values.empty())
        return {};
    std::ranges::sort(values);
    const int count = static_cast<int>(values.size());
    const double median = middle(values);
    if (count < fewestForInterval)
        return {median};
    if (count < fewestForRanks) {
        const double factor = std::exp(studentReach(logarithmsOf(values)));
        return {median, std::min(median / factor, values.front()), std::max(median * factor, values.back())};
    }
    const int outside = valuesOutside(count);
    return {median, values[outside], values[count - 1 - outside]};
}

Estimate meanOf(const std::vector<double>& values) {
    if (values.empty())
        return {};
    const double mean = meanValue(values);
    if (std::ssize(values) < fewestForInterval)
        return {mean};
    const double reach = studentReach(values);
    // No time is negative, however wide the spread.
    return {mean, std::max(mean - reach, std::ranges::min(values) / 2), mean + reach};
}

Estimate ratioOf(const Estimate& numerator, const Estimate& denominator) {
    if (!(numerator.value > 0 && denominator.value > 0))
        return {};
    const double ratio = numerator.value / denominator.value;
    if (!(numerator.low > 0 && denominator.low > 0))
        return {ratio};
    const auto below = [](const Estimate& estimate) { return std::log(estimate.value / estimate.low); };
    const auto above = [](const Estimate& estimate) { return std::log(estimate.high / estimate.value); };
    return {ratio, ratio / std::exp(std::hypot(below(numerator), above(denominator))),
            ratio * std::exp(std::hypot(above(numerator), below(denominator)))};
}

Estimate changeBetween(const std::vector<double>& before, const std::vector<double>& after, double risk) {
    if (std::min(std::ssize(before), std::ssize(after)) < fewestForInterval)
        return ratioOf({medianOf(after).value}, {medianOf(before).value});
    const TrimmedMean old(logarithmsOf(before));
    const TrimmedMean now(logarithmsOf(after));
    const double ratio = std::exp(now.value - old.value);
    const double squaredError = old.squaredError + now.squaredError;
    if (squaredError == 0)
        return Estimate::exactly(ratio);
    const double oldShare = old.squaredError / squaredError;
    const double freedom =
        1 / (oldShare * oldShare / old.freedom + (1 - oldShare) * (1 - oldShare) / now.freedom);
    const double factor =
        std::exp(studentQuantile(static_cast<int>(std::lround(freedom)), risk) * std::sqrt(squaredError));
    return {ratio, ratio / factor, ratio * factor};
}

Timings::Timings(std::vector<double> samples, std::vector<int> roundSizes, std::vector<int> runSizes)
    : m_samples(std::move(samples)), m_roundSizes(std::move(roundSizes)), m_runSizes(std::move(runSizes)) {
    if (m_roundSizes.empty())
        m_roundSizes.assign(m_samples.size(), 1);
    if (!addsUpTo(m_roundSizes, count()) || !(m_runSizes.empty() || addsUpTo(m_runSizes, rounds())))
        throw InputError("the sizes of the rounds and runs do not add up to the samples");
    update();
}

void Timings::addRound(const std::vector<double>& milliseconds) {
    constexpr double nanosecondsPerMs = 1e6;
    if (milliseconds.empty())
        return;
    for (const double sample : milliseconds)
        m_samples.push_back(std::round(sample * nanosecondsPerMs) / nanosecondsPerMs);
    m_roundSizes.push_back(static_cast<int>(milliseconds.size()));
    if (!m_runSizes.empty())
        ++m_runSizes.back();
    update();
}

void Timings::pool(const Timings& other) {
    const auto runsOf = [](const Timings& of) {
        return of.m_runSizes.empty() && of.rounds() > 0 ? std::vector{of.rounds()} : of.m_runSizes;
    };
    m_runSizes = runsOf(*this);
    std::ranges::copy(runsOf(other), std::back_inserter(m_runSizes));
    std::ranges::copy(other.m_roundSizes, std::back_inserter(m_roundSizes));
    std::ranges::copy(other.m_samples, std::back_inserter(m_samples));
    update();
}

std::vector<double> Timings::roundValues(Statistic statistic) const {
    return summarised(m_samples, m_roundSizes, statistic);
}

Estimate Timings::estimate(Statistic statistic) const {
    const auto of = [&](const std::vector<double>& values) {
        return statistic == Statistic::Mean ? meanOf(values) : medianOf(values);
    };
    const std::vector<double> values = roundValues(statistic);
    Estimate whole = of(values);
    if (!whole.hasInterval())
        return whole;
    whole.low = std::min(whole.low, (1 - leastNoise) * whole.value);
    whole.high = std::max(whole.high, (1 + leastNoise) * whole.value);
    if (m_runSizes.empty())
        return whole;
    const std::vector<double> runs = summarised(values, m_runSizes, statistic);
    const Estimate between = of(runs);
    whole.low = std::min(whole.low, between.hasInterval() ? between.low : std::ranges::min(runs));
    whole.high = std::max(whole.high, between.hasInterval() ? between.high : std::ranges::max(runs));
    return whole;
}

void Timings::update() {
    m_median = estimate(Statistic::Median);
    m_mean = estimate(Statistic::Mean);
}

} // namespace framerace::bench
