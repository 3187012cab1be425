#pragma once

#include "engine/bench/contestant.h"
#include "engine/core/input.h"

#include <deque>

namespace framerace::bench {

/// Measures the settings of a sweep, one at a time: every back end gives its answer, the answers are
/// compared, and then the back ends take turns at being timed.
class Race {
public:
    /// `results` gives the job, the plan and the machine, and receives warnings.
    Race(Results& results, const Algorithm& algorithm, Frame frame, Rig& rig, std::stop_token stop);

    /// A point for each back end. Throws only Cancelled, or the InputError with which every back end refuses
    /// the first setting that is tried.
    std::vector<Point> run(const Setting& setting);

private:
    using Field = std::deque<Contestant>;

    std::string whyImpossible(const Job& job) const;
    void skipSurplusWorkers(Field& field, const Job& job) const;
    void enter(Field& field, const Setting& setting, const Track& track) const;
    Operand operandFor(const Job& job, const Field& field);
    void collectAnswers(Field& field);
    void answerAsReference(Contestant& reference, double paceMs);
    const Contestant* findReferee(Field& field, Field& outsiders, const Setting& setting, const Track& track,
                                  double paceMs);
    void dropStaleRuling(Job job);
    bool checkAnswers(Field& field, const Setting& setting, const Track& track);
    void sample(Field& field);

    Results& m_results;
    const Algorithm& m_algorithm;
    Frame m_frame;
    Rig& m_rig;
    std::stop_token m_stop;

    std::optional<Input> m_input;
    std::optional<InputKey> m_inputKey;
    std::optional<Ruling> m_ruling;
    Job m_ruledJob;
    double m_referenceLag = 0; ///< How many times slower than the fastest on the CPU the reference last was.
    bool m_answered = false;
};

} // namespace framerace::bench
