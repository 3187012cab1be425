#include "engine/custom/program_run.h"

#include "engine/support/clock.h"
#include "kernels/core/error.h"

#include <QProcess>

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace framerace::custom {

ProgramRun runProgram(const std::vector<std::string>& command, std::optional<double> seconds,
                      const std::stop_token& stop, const Surroundings& surroundings) {
    constexpr std::size_t mostOutput = 1 << 20;
    constexpr int pollMs = 20;
    QStringList words;
    for (const std::string& word : command)
        words += QString::fromStdString(word);
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto& [name, value] : surroundings.variables)
        environment.insert(QString::fromStdString(name), QString::fromStdString(value));
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(QString::fromStdString(surroundings.folder));
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.setStandardInputFile(QProcess::nullDevice());
    process.setChildProcessModifier([] {
        ::setpgid(0, 0);
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    });
    process.start(words.first(), words.mid(1));
    if (!process.waitForStarted(-1))
        throw UnavailableError(command.front() +
                               " cannot be started: " + process.errorString().toStdString());

    const auto begun = Clock::now();
    ProgramRun run;
    int pollsOfGrace = 5; // In which a compiler deletes its temporary files.
    while (process.state() != QProcess::NotRunning) {
        run.timedOut = seconds && millisecondsBetween(begun, Clock::now()) > 1000 * *seconds;
        if (run.timedOut || stop.stop_requested())
            ::kill(-static_cast<pid_t>(process.processId()), pollsOfGrace-- > 0 ? SIGTERM : SIGKILL);
        process.waitForFinished(pollMs);
        const QByteArray printed = process.readAll();
        if (run.output.size() < mostOutput)
            run.output += printed.toStdString();
    }
    throwIfStopped(stop);
    if (run.output.size() >= mostOutput)
        run.output += "\n(The rest of the output is left out.)\n";
    if (process.exitStatus() == QProcess::NormalExit)
        run.status = process.exitCode();
    return run;
}

} // namespace framerace::custom
