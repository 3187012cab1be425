#pragma once

// What the subcommands share.

#include "cli/host_flags.h"
#include "engine/model/job.h"

#include <functional>
#include <stop_token>

namespace framerace {
struct Result;
}

namespace framerace::cli {

enum ExitStatus { Fine = 0, Differs = 1, BadInput = 2, Unavailable = 3, Interrupted = 130, Unheard = 141 };

/// The reader of standard output has gone, as `head` does when it has enough. That needs no message.
struct PipeClosed : std::exception {};

/// What a parsed subcommand does; returns an ExitStatus. The token is triggered by Ctrl-C or SIGTERM.
/// runCommandLine() turns exceptions into a message and the exit status.
using Action = std::function<int(std::stop_token)>;

/// The flags that make a Job: every algorithm's parameters, and the common ones.
class JobOptions {
public:
    /// Registers the flags, which store into this object.
    void addTo(CLI::App& command, const Catalog& catalog);
    /// `base` with the flags that were given. Throws InputError, also for another algorithm's flag.
    /// It also connects to the host that they name.
    Job applyTo(Job base, const std::stop_token& stop) const;

private:
    std::map<std::string, std::vector<std::string>> m_given;
    HostFlags m_host;
};

/// How the title of each group of algorithm parameters in --help begins.
inline constexpr auto parameterGroup = "Parameters of ";

/// What stands for a parameter's value in --help, such as "N" or "l1|l2"; empty for a flag.
std::string typeName(const ParamSpec& spec);

/// Prints "framerace: " and the message on standard error.
void report(const std::string& message);

/// Prints on standard output at once, so that a pipe can follow a camera. Throws InputError if it cannot.
void print(const std::string& text);

/// Reports the notes on how `data` was read, and any advice on it.
void reportNotes(const Data& data, const Job& job);

/// Such as "cuda", or "cuda at lab, and 43 ms on the link".
std::string describePlace(const Result& result);

/// For Runner::progress: reports twice a second at most, so work that is over sooner says nothing.
std::function<void(double)> progressPrinter();

// Each adds subcommands that set `action` when they are chosen.
void addInfoCommands(CLI::App& app, const Catalog& catalog, Action& action);
void addRunCommands(CLI::App& app, const Catalog& catalog, Action& action);
void addTrainCommand(CLI::App& app, const Catalog& catalog, Action& action);
void addBenchCommands(CLI::App& app, const Catalog& catalog, Action& action);
void addTuneCommand(CLI::App& app, const Catalog& catalog, Action& action);

/// The ids of the algorithms that `train` takes.
std::vector<std::string> trainableIn(const Catalog& catalog);

/// The man page, as roff.
std::string manPageOf(const CLI::App& app, const Catalog& catalog);

/// What the last of `words`, the arguments typed so far, can be completed to, one on each line. A first line
/// says "files" if file names fit too, and otherwise "words".
std::string completionsOf(const CLI::App& app, const Catalog& catalog, std::vector<std::string> words);

} // namespace framerace::cli
