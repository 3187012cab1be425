#pragma once

#include "engine/bench/contestant.h"
#include "engine/run/input.h"

#include <deque>

namespace framerace::bench {

/// Measures the settings of a sweep, one at a time: every back end gives its answer, the answers are
/// compared, and then the back ends take turns at being timed.
class Race {
public:
    /// `results` gives the job, the plan and the machine, and receives warnings.
    Race(Results& results, Frame frame, Rig& rig, std::stop_token stop);

    /// A point for each back end. Throws only Cancelled, or the InputError with which every back end refuses
    /// the first setting that is tried.
    std::vector<Point> run(const Setting& setting);

private:
    using Contestants = std::deque<Contestant>;

    void enter(Contestants& contestants, const Setting& setting, const RaceContext& context) const;
    Operand operandFor(const Job& job, const Contestants& contestants);
    void collectAnswers(Contestants& contestants);
    void answerAsReference(Contestant& reference, double paceMs);
    const Contestant* findReferee(Contestants& contestants, Contestants& outsiders, const Setting& setting,
                                  const RaceContext& context, double paceMs);
    void dropStaleAnswer(Job job);
    bool checkAnswers(Contestants& contestants, const Setting& setting, const RaceContext& context);
    void sample(Contestants& contestants);

    Results& m_results;
    const Algorithm& m_algorithm;
    Frame m_frame;
    Rig& m_rig;
    std::stop_token m_stop;

    std::optional<Input> m_input;
    std::optional<InputKey> m_inputKey;
    std::optional<RefereeAnswer> m_expected;
    Job m_expectedFor;
    double m_referenceLag = 0; ///< How many times slower than the fastest on the CPU the reference last was.
    bool m_answered = false;
};

} // namespace framerace::bench
