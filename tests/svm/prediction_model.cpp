#include "kernels/svm/gpu_coarse.h"
#include "kernels/svm/gpu_vote.h"
#include "kernels/svm/tuned_model.h"
#include "tests/knn/warp_model.h"
#include "tests/svm/fine_tile_model.h"
#include "tests/svm/kernel_model.h"

namespace framerace::test {

using namespace svm;

namespace {

struct PackedCopy {
    std::vector<double> squaredNorms;
    std::vector<std::uint16_t> halves;
    std::vector<float2> factors;
    DeviceRows rows;
    PackedRows packed;

    PackedCopy(const MatrixView<double>& from, const Space& space)
        : squaredNorms(from.rows),
          halves(from.rows * stagesOf(space.columns) * 2 * coarseDepth, 0x4545),
          factors(from.rows),
          rows{from.data, squaredNorms.data(), from.rows, from.columns},
          packed{halves.data(), factors.data()} {
        for (int row = 0; row < from.rows; ++row)
            for (int lane = 0; lane < 32; ++lane)
                packRow<qfloat16>(rows, space, packed, row, lane, squaredNormOf(rows, row, space));
    }
};

void sumTile(const ModelPart& part, const Batch& batch, int vectorTile, int queryTile) {
    const auto place = [&](int thread) { return placeOf(vectorTile, queryTile, thread); };
    Fragments dots[coarseThreads] = {};
    std::vector<char> shared(stageBytes);
    const int stages = stagesOf(part.space.columns);
    for (int stage = 0; stage < stages; ++stage) {
        for (int thread = 0; thread < coarseThreads; ++thread)
            fetchStage(shared.data(), stage, stages, part, batch, place(thread), thread,
                       [](void* to, const void* from) { std::memcpy(to, from, 16); });
        for (int first = 0; first < coarseThreads; first += 32)
            WarpModel::run(3, [&](int lane) {
                multiplySteps<WarpModel>(dots[first + lane], shared.data(), stage, part.space.columns,
                                         place(first + lane), first + lane);
            });
    }
    constexpr std::array stores{storeValues<KernelType::Linear>, storeValues<KernelType::Polynomial>,
                                storeValues<KernelType::Rbf>, storeValues<KernelType::Sigmoid>};
    std::vector<float> values(coarseTile * coarseTile, NAN);
    for (int thread = 0; thread < coarseThreads; ++thread)
        stores.at(static_cast<int>(part.space.kernel.type))(values.data(), dots[thread], part, batch,
                                                            place(thread), thread);
    for (int thread = 0; thread < coarseThreads; ++thread)
        addValues(values.data(), part, batch, place(thread), thread);
}

void sumFinely(const ModelPart& part, const Batch& batch) {
    for (int c = 0; c < part.classes; ++c) {
        batch.listSizes[c] = 0;
        for (int query = batch.queries.rows - 1; query >= 0; --query) {
            if (batch.wanted[c * batch.pitch + query] == 0)
                continue;
            batch.lists[c * batch.pitch + batch.listSizes[c]++] = query;
            for (int other = 0; other < part.allClasses; ++other)
                batch.sums[(c * part.allClasses + other) * batch.pitch + query] = 0;
        }
    }
    const auto tile = std::make_unique<FineTile>();
    for (int index = 0; index < part.fineTiles; ++index) {
        const auto recount = [&](int thread) { return Recount(part, batch, index, thread); };
        for (int first = 0; first < recount(0).listed(); first += fineTile) {
            computeTile(*tile, part.space, part.vectors, batch.queries,
                        [&](int thread) { return recount(thread).row(first); });
            for (int thread = 0; thread < fineThreads; ++thread)
                recount(thread).addSums(*tile, first);
        }
    }
}

PredictionPass vote(const VoteWork& work, const Batch& batch, bool second) {
    const int warps = votingWarpsFor(work.classes);
    for (int query = 0; query < batch.pitch; ++query) {
        std::vector<Ballot> ballots;
        ballots.reserve(warps);
        for (int warp = 0; warp < warps; ++warp)
            ballots.emplace_back(work, batch, second, query, warp, warps).clearPadding();
        for (const Ballot& ballot : ballots)
            ballot.setSlack(coarseArithmetic(work.columns), fineArithmetic(work.columns));
        std::ranges::for_each(ballots, &Ballot::tally);
        std::ranges::for_each(ballots, &Ballot::conclude);
    }

    const int queries = batch.queries.rows;
    const int pairs = work.classes * (work.classes - 1) / 2;
    PredictionPass pass{Matrix<double>(queries, pairs),
                        Matrix<double>(queries, pairs),
                        {work.results, work.results + queries}};
    for (int query = 0; query < queries; ++query) {
        const auto sum = [&](int c, int other) {
            return batch.sums[(c * work.classes + other) * batch.pitch + query];
        };
        for (int i = 0, pair = 0; i < work.classes; ++i)
            for (int j = i + 1; j < work.classes; ++j, ++pair) {
                pass.decisions.row(query)[pair] = sum(i, j) + sum(j, i) - work.rho[pair];
                pass.bounds.row(query)[pair] =
                    work.slack[i * batch.pitch + query] + work.slack[j * batch.pitch + query];
            }
    }
    return pass;
}

} // namespace

std::array<PredictionPass, 2> predictOnHost(const Model& model, const MatrixView<double>& queries) {
    const TunedModel tuned(model, {});
    const PartTables tables(model.counts, tuned.coefficients.view());
    const Space space{model.kernel, tuned.centre.data(), model.vectors.columns()};
    const PackedCopy vectors(model.vectors.view(), space);
    const int classes = model.classes();
    const ModelPart part{.space = space,
                         .vectors = vectors.rows,
                         .packed = vectors.packed,
                         .classes = classes,
                         .allClasses = classes,
                         .start = tables.start.data(),
                         .classOf = tables.classOf.data(),
                         .coarse = tables.coarse.data(),
                         .fine = tuned.coefficients.data(),
                         .fineStarts = tables.fineStarts.data(),
                         .fineTiles = static_cast<int>(tables.fineStarts.size())};

    const PackedCopy packed(queries, space);
    const int pitch = roundUp(queries.rows, 32);
    std::vector<double> sums(classes * classes * pitch), slack(classes * pitch, NAN);
    std::vector<std::uint8_t> wanted(classes * pitch, 1), open(pitch, 1);
    std::vector<int> lists(classes * pitch), listSizes(classes), results(pitch, -1);
    std::vector<Tally> tallies(classes * pitch);
    const Batch batch{packed.rows,   packed.packed, pitch,           sums.data(),
                      wanted.data(), lists.data(),  listSizes.data()};
    const VoteWork work{tuned.extent, classes,        space.columns, model.rho.data(), tuned.weights.data(),
                        slack.data(), tallies.data(), open.data(),   results.data()};

    for (int vectorTile = 0; vectorTile < divUp(part.vectors.rows, coarseTile); ++vectorTile)
        for (int queryTile = 0; queryTile < divUp(queries.rows, coarseTile); ++queryTile)
            sumTile(part, batch, vectorTile, queryTile);
    PredictionPass coarse = vote(work, batch, false);
    sumFinely(part, batch);
    return {std::move(coarse), vote(work, batch, true)};
}

} // namespace framerace::test
