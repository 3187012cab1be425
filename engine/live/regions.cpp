#include "engine/live/regions.h"

#include "engine/data/generate.h"
#include "engine/support/deadline.h"
#include "kernels/core/error.h"

#include <cmath>
#include <numeric>

namespace framerace {

namespace {

// The map must keep up with a slider.
constexpr int mostRows = 1000;
constexpr int mostCandidates = 1024;
constexpr double mostGridValues = 1 << 19;
constexpr int longestSide = 160;
constexpr int shortestSide = 24;

/// Spread evenly, since files are often sorted by class.
std::vector<int> sampleOf(const Rows& rows) {
    std::vector<int> sample(std::min(rows.count(), mostRows));
    for (std::size_t at = 0; at < sample.size(); ++at)
        sample[at] = static_cast<int>(at * rows.count() / sample.size());
    return sample;
}

/// A feature's values less their mean, as a vector of length 1, or zeros if they are all the same.
std::vector<double> direction(const Rows& rows, const std::vector<int>& sample, int feature) {
    std::vector<double> values(sample.size());
    std::ranges::transform(sample, values.begin(),
                           [&](int row) { return rows.at(row, feature) - rows.at(sample.front(), feature); });
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    for (double& value : values)
        value -= mean;
    const double length = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    for (double& value : values)
        value = length > 0 ? value / length : 0;
    return values;
}

/// The feature of whose variance the classes explain most, less what it repeats of `other`.
int bestFeature(const Rows& rows, const std::vector<int>& sample, int dimensions, int other) {
    const std::vector<double> taken = other < 0 ? std::vector<double>() : direction(rows, sample, other);
    int best = other == 0 ? 1 : 0;
    double bestScore = 0;
    for (int feature = 0; feature < std::min(dimensions, mostCandidates); ++feature) {
        const std::vector<double> values = direction(rows, sample, feature);
        std::map<int, std::pair<double, int>> classes;
        for (std::size_t at = 0; at < sample.size(); ++at) {
            auto& [sum, count] = classes[rows.labels[sample[at]]];
            sum += values[at];
            ++count;
        }
        double score = 0;
        for (const auto& [label, own] : classes)
            score += own.first * own.first / own.second;
        const double shared = std::inner_product(taken.begin(), taken.end(), values.begin(), 0.0);
        score *= 1 - shared * shared;
        if (feature != other && score > bestScore) {
            best = feature;
            bestScore = score;
        }
    }
    return best;
}

RegionMap::Axis axisOf(const Rows& rows, const std::vector<int>& sample, int feature) {
    const auto value = [&](int row) { return rows.at(row, feature); };
    const auto [low, high] = std::ranges::minmax(sample, {}, value);
    const double range = value(high) - value(low);
    const double margin = range > 0 ? range / 16 : std::max(1.0, std::abs(value(low)) / 16);
    return {feature, value(low) - margin, value(high) + margin};
}

void put(Rows& rows, int row, int feature, double value) {
    constexpr double largest = std::numeric_limits<float>::max();
    if (rows.floats.rows() > 0)
        rows.floats.row(row)[feature] = static_cast<float>(std::clamp(value, -largest, largest));
    else
        rows.doubles.row(row)[feature] = value;
}

/// The problem whose queries are the map's places.
Problem flatten(const Problem& whole, const std::vector<int>& sample, const RegionMap& map,
                const std::stop_token& stop) {
    const Precision precision = whole.queries.floats.rows() > 0 ? Precision::Float : Precision::Double;
    const auto allocate = [&](std::size_t count, int dimensions) {
        return allocateRows(static_cast<int>(count), dimensions, precision, HostMemory::Pageable, "the map");
    };
    Problem flat;
    flat.encoding = whole.encoding;
    flat.model = whole.model;
    const bool sparse = map.slice && whole.queries.isSparse();
    std::vector<double> means(sparse ? 0 : map.slice ? whole.dimensions() : 2);
    if (map.slice) {
        for (const int row : sample)
            for (int feature = 0; feature < std::ssize(means); ++feature)
                means[feature] += whole.queries.at(row, feature) / static_cast<double>(sample.size());
    } else {
        flat.encoding.features = {whole.encoding.feature(map.x.feature),
                                  whole.encoding.feature(map.y.feature)};
        flat.encoding.unlisted = 0;
        flat.training = allocate(sample.size(), 2);
        for (int at = 0; at < std::ssize(sample); ++at) {
            put(flat.training, at, 0, whole.training.at(sample[at], map.x.feature));
            put(flat.training, at, 1, whole.training.at(sample[at], map.y.feature));
            flat.training.labels.push_back(whole.training.labels[sample[at]]);
        }
    }
    const int side = map.labels.rows();
    const auto along = [side](const RegionMap::Axis& axis, int step) {
        return std::lerp(axis.low, axis.high, (step + 0.5) / side);
    };
    flat.items = static_cast<std::int64_t>(map.labels.size());
    if (sparse) { // The other features stay 0.
        SparseMatrix::Entries entries;
        for (int place = 0; place < flat.items; ++place) {
            for (const auto& [feature, value] :
                 std::map{std::pair(map.x.feature, along(map.x, place % side)),
                          {map.y.feature, along(map.y, side - 1 - place / side)}})
                entries.add(feature, value);
            entries.endRow();
        }
        flat.queries.sparse = {std::move(entries), flat.dimensions()};
        return flat;
    }
    flat.queries = allocate(map.labels.size(), flat.dimensions());
    for (int place = 0; place < flat.queries.count(); ++place) {
        throwIfStopped(stop);
        for (int feature = 0; feature < flat.dimensions(); ++feature)
            put(flat.queries, place, feature, means[feature]);
        put(flat.queries, place, map.slice ? map.x.feature : 0, along(map.x, place % side));
        put(flat.queries, place, map.slice ? map.y.feature : 1, along(map.y, side - 1 - place / side));
    }
    return flat;
}

} // namespace

std::optional<RegionMap> mapRegions(Runner& runner, Job job, const Result& result, Plane plane,
                                    const std::stop_token& stop) {
    if (job.algorithm->input != InputKind::Table || result.input.data.problem().dimensions() < 2 ||
        result.input.data.problem().withheld)
        return std::nullopt;
    const Problem& whole = result.input.data.problem();
    const int dimensions = whole.dimensions();
    RegionMap map{.slice = whole.training.count() == 0};
    Rows rows = map.slice ? whole.queries : whole.training;
    if (map.slice)
        rows.labels = std::get<Labels>(result.output).classes;
    const std::vector<int> sample = sampleOf(rows);
    if (plane.y >= dimensions)
        plane.y = -1;
    if (plane.x < 0 || plane.x >= dimensions)
        plane.x = bestFeature(rows, sample, dimensions, plane.y);
    if (plane.y < 0 || plane.y == plane.x)
        plane.y = bestFeature(rows, sample, dimensions, plane.x);
    map.x = axisOf(rows, sample, plane.x);
    map.y = axisOf(rows, sample, plane.y);
    for (const int row : sample)
        map.points.push_back(
            {map.x.share(rows.at(row, plane.x)), map.y.share(rows.at(row, plane.y)), rows.labels[row]});

    const int side = std::clamp(
        static_cast<int>(std::sqrt(mostGridValues / (map.slice && !rows.isSparse() ? dimensions : 2))),
        shortestSide, longestSide);
    map.labels = Matrix<int>(side, side);
    const Input input{.data = flatten(whole, sample, map, stop)};
    // All back ends give the same answer, so neither the slow ones nor a server need be waited for.
    if (job.host || job.algorithm->backend(job.backend).kind != BackendKind::Gpu || rows.isSparse())
        job.backend = backendOf({.algorithm = job.algorithm}, false).id;
    job.host.reset();
    // Classes overlap in two features, and an SVM can then take far longer than on all of them.
    const Deadline deadline(stop, longestMapTime);
    try {
        const Result answer = runner.run(job, input, Timing::EndToEnd, deadline.token());
        std::ranges::copy(std::get<Labels>(answer.output).classes, map.labels.data());
    } catch (const Cancelled&) {
        throwIfStopped(stop);
        return std::nullopt;
    } catch (const InputError&) { // Such as rows of one class only.
        return std::nullopt;
    }
    return map;
}

} // namespace framerace
