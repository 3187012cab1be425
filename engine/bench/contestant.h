#pragma once

#include "engine/bench/results.h"
#include "engine/bench/rig.h"

namespace framerace::bench {

/// What all back ends share at one setting.
struct RaceContext {
    const Results& results;
    const Job& job;
    Rig& rig;
    std::stop_token stop;
    Operand operand;
};

/// What the other back ends must agree with.
struct RefereeAnswer {
    std::string referee;
    Output output;
};

/// A reason for skipping or a warning, in the words for the run's audience.
std::string worded(const Message& message, const Results& results);

/// Runs `step`, and returns why it failed or else "". An InputError is also stored; Cancelled is passed on.
std::string failureOf(const std::function<void()>& step, const Results& results,
                      std::exception_ptr& inputError);

/// A point with the processors that the back end would use, and nothing measured yet.
Point pointFor(const BackendSpec& spec, const Setting& setting, const Job& job, const Machine& machine);

struct Obstacle {
    SkipCause cause;
    std::string reason;
};

/// What keeps the back end from racing at the setting of `job`, if anything does.
std::optional<Obstacle> obstacleTo(const BackendSpec& spec, const Point& point, const Job& job,
                                   const Results& results, Rig& rig);

/// One back end at one setting. A failure in any step turns its point into a skipped one and ends its part in
/// the race; only Cancelled is passed on.
class Contestant {
public:
    Contestant(const BackendSpec& spec, const Setting& setting, const RaceContext& context,
               const Machine& machine);

    const BackendSpec& spec() const { return m_spec; }
    const Point& point() const { return m_point; }
    bool running() const { return m_point.measured(); }
    bool hasAnswer() const { return running() && m_output; }
    /// How long its last call took.
    double callMs() const { return m_callMs; }
    /// The InputError that ended it, if any.
    std::exception_ptr inputError() const { return m_inputError; }

    void skip(SkipCause cause, const std::string& reason);
    void skipIfUnavailable();

    /// Allocates and computes the answer, unless that was done before. With a limit, gives up after that
    /// long.
    void answer(std::optional<double> limitMs = {});
    /// Compares the answer, and on a device also that of the separate phases, with the referee's.
    void checkAgainst(const RefereeAnswer& expected);
    /// Needs hasAnswer().
    RefereeAnswer asReferee() const { return {m_spec.id, *m_output}; }

    /// What the answer and the fewest samples for an interval take, with some slack.
    double leastBudgetMs() const { return (fewestForInterval + 1.5) * m_callMs; }
    /// Starts the sampling. If the rule allows less than leastBudgetMs(), the answer's call is a sample too.
    void start(const StopRule& rule);
    bool wantsSamples() const;
    /// Takes a few samples, free of what the previous back end left behind.
    void takeTurn();
    void measureEnergy();

private:
    void attempt(const std::function<void()>& step);
    template <typename Call>
    double time(const char* phase, const Call& call);
    double createAndPrepare();
    void flushIfAsked();
    void warmUp();
    void record(double prepareMs, double processMs);
    void sampleEndToEnd();
    void samplePhases();
    void runPhases();

    const BackendSpec& m_spec;
    const RaceContext& m_context;
    Point m_point;
    std::unique_ptr<Backend> m_backend;
    std::optional<Output> m_output;
    std::exception_ptr m_inputError;
    StopRule m_rule;
    double m_firstPrepareMs = 0;
    double m_callMs = 0;
    double m_spentMs = 0;
};

} // namespace framerace::bench
