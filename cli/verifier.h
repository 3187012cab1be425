#pragma once

#include "cli/command.h"
#include "engine/custom/build.h"
#include "engine/run/runner.h"

#include <set>

namespace framerace::cli {

/// Holds the other back ends to the reference's result, and prints how they fare.
class Verifier {
public:
    /// Compiles a user's algorithm. Throws InputError if its reference does not compile.
    Verifier(Job job, const std::stop_token& stop);

    Job referenceJob() const { return on(m_reference); }
    int status() const { return m_status; }

    void verify(const Result& reference, const std::string& frameName, const std::stop_token& stop);
    /// For a user's algorithm: tries odd and tiny inputs too, and says what each kernel needs.
    void finish(const std::stop_token& stop);

private:
    Job on(const std::string& backend) const;
    std::string obstacleTo(const BackendSpec& spec);
    std::string verdict(const BackendSpec& spec, const Result& reference, const std::stop_token& stop);
    void runTrials(const std::stop_token& stop);
    void printLine(const std::string& backend, const std::string& text) const;
    const char* agreeing() const;

    Job m_job;
    const Algorithm& m_algorithm;
    std::string m_reference;
    std::string m_required;
    std::vector<const BackendSpec*> m_others;
    std::vector<custom::FileBuild> m_builds;
    std::set<std::string> m_failed;
    std::set<std::string> m_audited;
    Runner m_runner;
    int m_status = Fine;
};

} // namespace framerace::cli
