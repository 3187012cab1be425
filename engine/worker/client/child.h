#pragma once

#include "engine/worker/link/fault.h"
#include "engine/worker/link/stream.h"

#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace framerace::worker {

/// The list that execve() takes, which ends with null.
std::vector<char*> pointersTo(std::vector<std::string>& texts);

/// A process whose three standard streams are pipes. It is ended with this object.
class Child {
public:
    using Printer = std::function<void(std::string_view text)>;

    /// Runs a line in the shell, with `variables` such as "NAME=value" added to the environment. Ctrl-C does
    /// not reach it. `print` gets its standard error, on another thread. Throws UnavailableError.
    Child(const std::string& command, const std::vector<std::string>& variables, Printer print);
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    std::optional<Stream> input;
    std::optional<Stream> output;

    /// Asks it and all that it has started to end now.
    void terminate() const;
    /// Gives it a moment to end and then kills it. Returns its last lines of error, or else how it ended.
    std::string finish();
    /// After finish(): what its notices say, if it wrote any.
    std::optional<Fault> fault();

private:
    void readErrors(Stream errors, const Printer& print, const std::stop_token& stop);

    std::string takeNotices(std::string_view text);

    pid_t m_id = -1;
    std::mutex m_mutex;
    std::condition_variable m_closed;
    bool m_hasClosed = false;
    std::string m_lastErrors;
    std::optional<std::string> m_notice; ///< One that has begun.
    std::optional<Fault> m_fault;
    std::jthread m_errorReader;
};

} // namespace framerace::worker
