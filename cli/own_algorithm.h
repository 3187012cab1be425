#pragma once

// What the subcommands do for a user's own algorithm, whose folder stands in the place of a name.

#include "cli/command.h"
#include "engine/custom/build.h"
#include "engine/model/preset.h"

namespace framerace::cli {

/// If the arguments of run, verify or bench name a folder or a preset of one: a catalog of that algorithm
/// alone, from which those subcommands take their flags. Otherwise null. Runs none of its code. Throws
/// InputError.
std::unique_ptr<Catalog> catalogOfFolderIn(const std::vector<std::string>& arguments, const Catalog& builtIn);

/// The operand that names an algorithm, a folder or a preset.
class AlgorithmOperand {
public:
    void addTo(CLI::App& command, const Catalog& catalog);

    const std::string& word() const { return m_word; }
    bool isPreset() const;
    /// Without a preset, it holds the algorithm's default job. Throws InputError.
    Preset resolve(const Catalog& catalog) const;

private:
    std::string m_word;
    bool m_trusted = false;
};

/// Compiles the files of those back ends, or all, and prints what the compilers say. A built-in algorithm has
/// none.
std::vector<custom::FileBuild> compileAndReport(const Job& job, const std::vector<std::string>& backends,
                                                const std::stop_token& stop);

/// Compiles for `run`, and settles "auto". Throws InputError if the file that is to run does not compile.
Job readyToRun(Job job, const std::stop_token& stop);

void addNewCommand(CLI::App& app, Action& action);

} // namespace framerace::cli
