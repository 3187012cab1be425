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
    std::vector<Operand> operands; ///< One for each frame. A sample is the mean of a call on each.
};

/// What the other back ends must agree with.
struct RefereeAnswer {
    std::string referee;
    std::vector<Output> outputs;
};

/// A reason for skipping or a warning, in the words for the run's audience.
std::string worded(const Message& message, const Results& results);

/// Runs `step`, and returns why it failed or else "". An InputError is also stored; Cancelled is passed on.
std::string failureOf(const std::function<void()>& step, const Results& results,
                      std::exception_ptr& inputError);

/// A point with the processors that the back end would use, and nothing measured yet.
Point pointFor(const BackendSpec& spec, const Setting& setting, const Job& job, const Machine& machine);

/// The reason for skipping a back end that no referee has answered for. `cause` is the referee's own, if
/// known.
std::string whyUnchecked(const Algorithm& algorithm, const std::string& cause);

struct Obstacle {
    SkipCause cause;
    std::string reason;
};

/// What keeps the back end from racing at the setting of `job`, if anything does.
std::optional<Obstacle> obstacleTo(const BackendSpec& spec, const Point& point, const Job& job,
                                   const Results& results, Rig& rig);

/// True if the point's share of the time cap lets it take part in this round, which is not the first.
bool affords(const Point& point, const Schedule& schedule, int round);

/// One back end at one setting, for one round. A failure in any step turns its point into a skipped one and
/// ends its part in the race; only Cancelled is passed on.
class Contestant {
public:
    Contestant(const BackendSpec& spec, const Setting& setting, const RaceContext& context,
               const Machine& machine);
    /// For a later round.
    Contestant(Point point, const RaceContext& context);

    const BackendSpec& spec() const { return m_spec; }
    const Point& point() const { return m_point; }
    bool running() const { return m_point.measured(); }
    bool hasAnswer() const { return running() && !m_outputs.empty(); }
    /// How long its calls on all frames took.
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
    RefereeAnswer asReferee() const { return {m_spec.id, m_outputs}; }

    /// Lets it be timed although no referee has answered.
    void leaveUnchecked() { m_point.agrees = true; }

    /// Takes the samples of one round, free of what the previous back end left behind. `overheadMs` is what
    /// the input took to make, which counts against the time cap.
    void takeTurn(const Schedule& schedule, int round, double overheadMs = 0);
    void measureEnergy();

private:
    void attempt(const std::function<void()>& step);
    template <typename Call>
    double time(const char* phase, const Call& call);
    struct Samples;

    double createAndPrepare(const Operand& operand);
    void turnTo(const Operand& operand);
    void describeAnswers();
    void noteFlaw(const std::string& flaw);
    void audit(int round, bool brief);
    void flushIfAsked();
    void warmUp(int fewestCalls, const std::function<void()>& route);
    void sampleFrame(const Operand& operand, Samples& samples);
    void samplePhases(const Operand& operand, Samples& samples);
    void keep(const Samples& samples);
    void runPhases();

    const BackendSpec& m_spec;
    const RaceContext& m_context;
    Point m_point;
    std::unique_ptr<Backend> m_backend;
    const Operand* m_prepared = nullptr;
    std::vector<Output> m_outputs;
    std::exception_ptr m_inputError;
    std::string m_flaw; ///< The first that the back end has shown; see Backend::flaw().

    double m_firstPrepareMs = 0;
    double m_callMs = 0;
};

} // namespace framerace::bench
