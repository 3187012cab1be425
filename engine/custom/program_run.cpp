#include "engine/custom/program_run.h"

#include "engine/support/clock.h"
#include "engine/worker/client/child.h"
#include "engine/worker/link/stream.h"
#include "kernels/core/error.h"

#include <QProcessEnvironment>
#include <QStandardPaths>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

namespace framerace::custom {

namespace {

/// The program leads a group of its own, and ends if the calling thread does. QProcess will not do: its child
/// runs on a tiny stack, which the hooks of compute-sanitizer and ncu overflow, and that crashes this
/// process.
[[gnu::noinline]] pid_t spawn(char* const* arguments, char* const* variables, const char* folder,
                              int output) {
    const pid_t id = ::vfork(); // NOLINT(bugprone-unsafe-functions): posix_spawn() cannot call prctl().
    if (id != 0)
        return id;
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::signal(SIGPIPE, SIG_DFL);
    ::dup2(output, STDOUT_FILENO);
    ::dup2(output, STDERR_FILENO);
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (*folder == '\0' || ::chdir(folder) == 0)
        ::execve(arguments[0], arguments, variables);
    constexpr std::string_view failure = "the program cannot be started\n";
    std::ignore = ::write(STDERR_FILENO, failure.data(), failure.size());
    ::_exit(127);
}

/// Returns the process, and what it prints.
std::pair<pid_t, worker::Stream> startProgram(std::vector<std::string> command,
                                              const Surroundings& surroundings) {
    const auto failure = [name = command.front()](int code) {
        return UnavailableError(
            fmt::format("{} cannot be started: {}", name, std::generic_category().message(code)));
    };
    command.front() = QStandardPaths::findExecutable(QString::fromStdString(command.front())).toStdString();
    if (command.front().empty())
        throw failure(ENOENT);
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto& [name, value] : surroundings.variables)
        environment.insert(QString::fromStdString(name), QString::fromStdString(value));
    std::vector<std::string> variables;
    for (const QString& variable : environment.toStringList())
        variables.push_back(variable.toStdString());

    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        throw failure(errno);
    worker::Stream printed(ends[0]);
    const pid_t id = spawn(worker::pointersTo(command).data(), worker::pointersTo(variables).data(),
                           surroundings.folder.c_str(), ends[1]);
    const int code = errno;
    ::close(ends[1]);
    if (id < 0)
        throw failure(code);
    return {id, std::move(printed)};
}

} // namespace

ProgramRun runProgram(const std::vector<std::string>& command, std::optional<double> seconds,
                      const std::stop_token& stop, const Surroundings& surroundings) {
    using namespace std::chrono_literals;
    constexpr std::size_t mostOutput = 1 << 20;
    constexpr auto grace = 100ms; // In which a compiler deletes its temporary files.
    auto [id, printed] = startProgram(command, surroundings);
    const auto begun = Clock::now();
    ProgramRun run;
    // True if more may follow at once.
    const auto gather = [&run, &printed = printed](std::chrono::milliseconds patience) {
        std::array<char, 1 << 14> block{};
        const std::optional<std::size_t> count = printed.read(block, {}, patience);
        if (count == 0U)
            std::this_thread::sleep_for(1ms);
        const bool fits = run.output.size() < mostOutput;
        run.output.append(block.data(), fits ? count.value_or(0) : 0);
        return fits && count > 0U;
    };
    int status = 0;
    for (auto wanted = begun; ::waitpid(id, &status, WNOHANG) == 0; gather(20ms)) {
        const auto now = Clock::now();
        run.timedOut = seconds && millisecondsBetween(begun, now) > 1000 * *seconds;
        if (run.timedOut || stop.stop_requested())
            ::kill(-id, now - wanted < grace ? SIGTERM : SIGKILL);
        else
            wanted = now;
    }
    if (run.timedOut || stop.stop_requested())
        ::kill(-id, SIGKILL); // Its children may have outlived it.
    throwIfStopped(stop);
    while (gather(1ms)) {
    }
    if (run.output.size() >= mostOutput)
        run.output += "\n(The rest of the output is left out.)\n";
    if (WIFEXITED(status) && !run.timedOut)
        run.status = WEXITSTATUS(status);
    return run;
}

} // namespace framerace::custom
