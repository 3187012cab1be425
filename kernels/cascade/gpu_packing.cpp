#include "kernels/cascade/gpu_packing.h"

#include "kernels/cascade/gpu_banks.h"

#include <bit>
#include <cmath>
#include <optional>
#include <span>

namespace framerace::cascade {

namespace {

constexpr int entryBytes = sizeof(std::uint32_t);
/// The first stage must fit shared memory.
constexpr int maxStageSplits = 512;
constexpr std::size_t maxStages = 64;
constexpr int maxNearHaarSplits = 128;
constexpr int maxNearLbpSplits = 192;
/// Too few windows get further than this to repay the search for an order of terms.
constexpr std::size_t maxSpreadRounds = 256;

std::uint32_t bits(auto number) {
    return std::bit_cast<std::uint32_t>(number);
}

std::uint32_t twoOffsets(int first, int second) {
    return bits(first * entryBytes) | bits(second * entryBytes) << 16;
}

int splitsOf(const Stage& stage) {
    std::size_t splits = 0;
    for (const Tree& tree : stage.trees)
        splits += tree.nodes.size();
    return static_cast<int>(splits);
}

/// A file may also let branches meet again, or hold nodes that nothing leads to.
bool hasOnePathToEachNode(const Tree& tree) {
    std::array<int, lanes> parents{1};
    for (const Node& node : tree.nodes)
        for (const int child : node.children)
            if (child > 0)
                ++parents.at(child);
    return std::ranges::count(parents, 1) == std::ssize(tree.nodes);
}

/// Nothing if float might round the feature's value, or if the terms do not fit a PackedSplit.
std::optional<Terms> termsOf(const Split& split, Size window) {
    constexpr std::array<int, 12> signs{1, -1, -1, 1, -1, 1, 1, -1, 1, -1, -1, 1};
    float weights = 0;
    for (const float weight : split.weight) {
        if (weight != std::trunc(weight))
            return std::nullopt;
        weights += std::abs(weight);
    }
    if (weights * UINT8_MAX * static_cast<double>(window.area()) >= 1 << 24)
        return std::nullopt;

    std::array<Term, signs.size()> all{};
    for (std::size_t corner = 0; corner < all.size(); ++corner) {
        Term& term = all[std::ranges::find(split.at, split.at[corner]) - split.at];
        term = {split.at[corner], term.factor + signs[corner] * static_cast<int>(split.weight[corner / 4])};
    }
    Terms terms{};
    std::size_t count = 0;
    for (const Term& term : all) {
        if (term.factor == 0)
            continue;
        if (count == terms.size() || std::abs(term.factor) > INT8_MAX)
            return std::nullopt;
        terms[count++] = term;
    }
    return terms;
}

void setTerms(PackedSplit& packed, const Terms& terms) {
    const auto factor = [&](int term) { return bits(terms[term].factor) & UINT8_MAX; };
    for (int pair = 0; pair < 4; ++pair)
        packed.words[PackedSplit::offsets + pair] = twoOffsets(terms[2 * pair].at, terms[2 * pair + 1].at);
    for (int first = 0; first < 8; first += 4)
        packed.words[PackedSplit::factors + first / 4] =
            factor(first) | factor(first + 1) << 8 | factor(first + 2) << 16 | factor(first + 3) << 24;
    packed.words[PackedSplit::lastTerm] = twoOffsets(terms[8].at, 0) | factor(8) << 16;
}

std::vector<PackedSplit> packHaar(const Program& program, const std::vector<Terms>& terms) {
    std::vector<PackedSplit> packed(program.splits.size());
    for (int index = 0; index < std::ssize(packed); ++index) {
        const Split& split = program.splits[index];
        auto& words = packed[index].words;
        setTerms(packed[index], terms[index]);
        words[PackedSplit::threshold] = bits(split.threshold);
        words[PackedSplit::leftGain] = bits(split.gain[0]);
        words[PackedSplit::rightGain] = bits(split.gain[1]);
        for (int side = 0; side < 2; ++side) {
            if (const int child = split.next[side]; child != 0) {
                constexpr std::uint32_t own = 1U << 31;
                auto& below = packed[child].words;
                below[PackedSplit::ancestors] = (words[PackedSplit::ancestors] | own) >> (child - index);
                below[PackedSplit::turns] =
                    (words[PackedSplit::turns] | (side == 0 ? own : 0)) >> (child - index);
            }
        }
    }
    return packed;
}

std::vector<PackedSplit> packLbp(const Program& program) {
    std::vector<PackedSplit> packed(program.splits.size());
    for (std::size_t index = 0; index < packed.size(); ++index) {
        const auto& at = program.splits[index].at;
        auto& words = packed[index].words;
        words[PackedSplit::columns] = twoOffsets(at[0], at[1]);
        words[PackedSplit::columns + 1] = twoOffsets(at[2], at[3]);
        words[PackedSplit::rows] = twoOffsets(at[4], at[5]);
        words[PackedSplit::gain] = bits(program.splits[index].gain[0]);
        std::copy_n(&program.subsets[index * subsetWords], subsetWords, words + PackedSplit::subset);
    }
    return packed;
}

/// The stage's splits, round by round. Trees stay whole, and rounds are about equally full.
std::vector<std::vector<int>> dealSplits(const StageCode& stage, const std::vector<PackedSplit>& splits) {
    std::vector<std::vector<int>> rounds(divUp(stage.splitEnd - stage.firstSplit, lanes));
    for (int root = stage.firstSplit, end = 0; root < stage.splitEnd; root = end) {
        for (end = root + 1; end < stage.splitEnd && splits[end].words[PackedSplit::ancestors] != 0;)
            ++end;
        auto round = std::ranges::min_element(rounds, {}, &std::vector<int>::size);
        if (std::ssize(*round) + end - root > lanes)
            round = rounds.emplace(rounds.end());
        for (int split = root; split < end; ++split)
            round->push_back(split);
    }
    return rounds;
}

void addRounds(Packing& packing, GpuStage& stage, const std::vector<Terms>& terms) {
    stage.firstRound = static_cast<int>(packing.rounds.size());
    for (const std::vector<int>& splits : dealSplits(stage, packing.splits)) {
        RoundTerms own{};
        for (std::size_t lane = 0; lane < splits.size(); ++lane)
            own[lane] = terms[splits[lane]];
        if (packing.rounds.size() < maxSpreadRounds)
            spreadOverBanks(own);
        Round& round = packing.rounds.emplace_back();
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            PackedSplit split = lane < splits.size() ? packing.splits[splits[lane]] : PackedSplit{};
            setTerms(split, own[lane]);
            for (int word = 0; word < PackedSplit::size; ++word)
                round.words[word][lane] = split.words[word];
        }
    }
    stage.rounds = static_cast<int>(packing.rounds.size()) - stage.firstRound;
}

/// A window must pass all stages of the chain, in whatever order. Of those that take equally many rounds, the
/// later ones were trained on harder examples and reject more.
void runStrictStagesFirst(std::vector<GpuStage>& stages, int first, int end) {
    if (first >= end)
        return;
    const std::span chain = std::span(stages).subspan(first, end - first);
    std::ranges::sort(chain, {}, [](const GpuStage& stage) {
        return std::pair(divUp(stage.splitEnd - stage.firstSplit, lanes), -stage.firstTree);
    });
    for (GpuStage& stage : chain)
        stage.onPass = ++first;
}

} // namespace

bool mayBePacked(const Model& model) {
    const std::size_t maxNodes = model.type == FeatureType::Lbp ? 1 : lanes;
    return model.stages.size() <= maxStages && std::ranges::all_of(model.stages, [&](const Stage& stage) {
               return splitsOf(stage) <= maxStageSplits &&
                      std::ranges::all_of(stage.trees, [&](const Tree& tree) {
                          return tree.nodes.size() <= maxNodes && hasOnePathToEachNode(tree);
                      });
           });
}

NearPart nearPartOf(const Model& model, bool packed) {
    const int most = model.type == FeatureType::Lbp ? maxNearLbpSplits : maxNearHaarSplits;
    NearPart near{.codes = packed ? static_cast<int>(model.stages.size()) : 0};
    for (const Stage& stage : model.stages) {
        const int splits = near.splits + (packed ? splitsOf(stage) : 0);
        if (near.stages > 0 && splits > most)
            break;
        near.splits = splits;
        ++near.stages;
    }
    return near;
}

Packing pack(const Model& model, const Program& program, bool packed) {
    const ProgramView& traits = program.traits;
    std::vector<Terms> terms;
    for (std::size_t index = 0; packed && !traits.lbp && index < program.splits.size(); ++index) {
        const std::optional<Terms> found = termsOf(program.splits[index], traits.window);
        packed = found.has_value();
        terms.push_back(found.value_or(Terms{}));
    }

    Packing packing{.evaluator = traits.lbp ? Evaluator::AnyLbp : Evaluator::AnyHaar,
                    .near = nearPartOf(model, packed)};
    for (const StageCode& stage : program.stages)
        packing.stages.push_back({stage, 0, divUp(stage.trees, lanes)});
    if (packed && traits.lbp) {
        packing.evaluator = Evaluator::LbpStumps;
        packing.splits = packLbp(program);
    } else if (packed) {
        packing.evaluator = traits.stumps ? Evaluator::HaarStumps : Evaluator::HaarTrees;
        packing.splits = packHaar(program, terms);
        runStrictStagesFirst(packing.stages, packing.near.stages, traits.chain);
        for (GpuStage& stage : packing.stages)
            addRounds(packing, stage, terms);
    }
    return packing;
}

} // namespace framerace::cascade
