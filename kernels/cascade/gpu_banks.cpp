#include "kernels/cascade/gpu_banks.h"

#include <utility>

namespace framerace::cascade {

namespace {

/// A local search that swaps two terms of a lane whenever that does no harm.
class Spreader {
public:
    explicit Spreader(RoundTerms& round) : m_round(round) {
        std::vector<std::int16_t> numbers(maxPackedReach, -1);
        std::int16_t count = 0;
        for (int lane = 0; lane < lanes; ++lane) {
            for (int step = 0; step < steps; ++step) {
                const Term& term = round[lane][step];
                if (term.factor == 0)
                    continue;
                std::int16_t& number = numbers.at(term.at);
                number = number < 0 ? count++ : number;
                m_wishes[lane][step] = {number, term.at % lanes};
                add(m_wishes[lane][step], step);
            }
        }
    }

    void run() {
        for (int sweep = 0; sweep < sweeps; ++sweep)
            for (int lane = 0; lane < lanes; ++lane)
                for (int step = 0; step < steps; ++step)
                    if (const Wish wish = m_wishes[lane][step];
                        wish.entry >= 0 && m_loads[step][wish.bank] > 1)
                        moveAway(lane, step, sweep);
    }

private:
    static constexpr int steps = HaarSplit::terms;
    static constexpr int sweeps = 12; ///< More find next to nothing.

    struct Wish {
        int entry = -1; ///< Numbered within the round.
        int bank = 0;
    };

    /// Of one more entry in a bank that has `load`. Some banks have more entries than there are steps. All of
    /// them can take their extra turns at once, so that is made cheap in the first step.
    static int price(int step, int load) { return 1 + load * (step == 0 ? 1 : 8); }

    int add(Wish wish, int step) {
        return wish.entry >= 0 && m_users[step][wish.entry]++ == 0 ? price(step, m_loads[step][wish.bank]++)
                                                                   : 0;
    }

    int remove(Wish wish, int step) {
        return wish.entry >= 0 && --m_users[step][wish.entry] == 0 ? price(step, --m_loads[step][wish.bank])
                                                                   : 0;
    }

    /// Returns by how much the price rose.
    int swap(int lane, int first, int second) {
        auto& wishes = m_wishes[lane];
        const int saved = remove(wishes[first], first) + remove(wishes[second], second);
        std::swap(wishes[first], wishes[second]);
        std::swap(m_round[lane][first], m_round[lane][second]);
        return add(wishes[first], first) + add(wishes[second], second) - saved;
    }

    /// Each sweep tries the other steps in another order, so that equally good swaps do not go in circles.
    void moveAway(int lane, int step, int sweep) {
        const auto [entry, bank] = m_wishes[lane][step];
        const int now = price(step, m_loads[step][bank] - 1);
        for (int tried = 0; tried < steps - 1; ++tried) {
            const int other = (step + 1 + (tried + 3 * sweep + lane) % (steps - 1)) % steps;
            if (m_users[other][entry] == 0 && price(other, m_loads[other][bank]) > now)
                continue;
            if (swap(lane, step, other) <= 0)
                return;
            swap(lane, step, other);
        }
    }

    RoundTerms& m_round;
    std::array<std::array<Wish, steps>, lanes> m_wishes{};
    std::array<std::array<int, std::size_t{lanes} * steps>, steps> m_users{}; ///< Lanes, by step and entry.
    std::array<std::array<int, lanes>, steps> m_loads{}; ///< Different entries, by step and bank.
};

} // namespace

void spreadOverBanks(RoundTerms& round) {
    Spreader(round).run();
    for (int step = 0; step < HaarSplit::terms; ++step) {
        int loaded = 0;
        for (const Terms& terms : round)
            loaded = terms[step].factor != 0 ? terms[step].at : loaded;
        for (Terms& terms : round)
            terms[step].at = terms[step].factor != 0 ? terms[step].at : loaded;
    }
}

} // namespace framerace::cascade
