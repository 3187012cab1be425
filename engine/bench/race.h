#pragma once

#include "engine/bench/contestant.h"
#include "engine/run/input.h"

#include <deque>

namespace framerace::bench {

/// Measures one round of one setting at a time. In the first, every back end gives its answer and the answers
/// are compared. In each, the back ends are made anew and take turns at being timed.
class Race {
public:
    /// `results` gives the job, the plan and the machine, and receives warnings.
    Race(Results& results, std::vector<Frame> frames, Rig& rig, std::stop_token stop);

    /// The first round: a point for each back end. Throws only Cancelled, or the InputError with which every
    /// back end refuses the first setting that is tried.
    std::vector<Point> run(const Setting& setting);
    /// The points of one setting with a later round added. Throws only Cancelled.
    std::vector<Point> runAgain(std::span<const Point> known, int round);

private:
    using Contestants = std::deque<Contestant>;

    void enter(Contestants& contestants, const Setting& setting, const RaceContext& context) const;
    std::vector<Operand> operandsFor(const Job& job, std::span<const Point> points);
    void collectAnswers(Contestants& contestants);
    void answerAsReference(Contestant& reference, double paceMs);
    const Contestant* findReferee(Contestants& contestants, Contestants& outsiders, const Setting& setting,
                                  const RaceContext& context, double paceMs);
    void dropStaleAnswer(Job job);
    void checkAnswers(Contestants& contestants, const Setting& setting, const RaceContext& context);
    Schedule scheduleFor(const Point& point, std::span<const Point> all) const;
    void takeTurn(Contestant& contestant, const Schedule& schedule, int round, double overheadMs);

    Results& m_results;
    const Algorithm& m_algorithm;
    std::vector<Frame> m_frames;
    Rig& m_rig;
    std::stop_token m_stop;

    std::vector<Input> m_inputs;
    std::optional<InputKey> m_inputKey;
    std::optional<RefereeAnswer> m_expected;
    Job m_expectedFor;
    double m_referenceLag = 0; ///< How many times slower than the fastest on the CPU the reference last was.
    bool m_answered = false;
};

} // namespace framerace::bench
