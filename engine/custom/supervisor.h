#pragma once

// In the process that runs users' code: ends it when that code crashes or hangs, and says whose fault it was.

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

namespace framerace::custom {

/// Installs the handlers for crashes and starts the watch on time limits. Until then, nothing is supervised.
void superviseThisProcess();

/// Lets a thread report that its stack has overflowed. Each thread that runs a user's code calls it.
void superviseThisThread();

/// Marks the time that a thread spends in a user's code.
class Supervised {
public:
    /// `file` is the source's name, and `library` the path of what it was compiled to. Both outlive this
    /// object. The code cannot be interrupted, so if it goes on for long after `stop`, the process is ended.
    Supervised(const std::string& file, const std::string& library, double limitSeconds,
               const std::stop_token& stop);
    ~Supervised();
    Supervised(const Supervised&) = delete;
    Supervised& operator=(const Supervised&) = delete;

    /// For a fault after which the process is of no use, such as one that has lost the GPU. `what` follows
    /// the file's name. It throws UnavailableError if the process is not supervised.
    [[noreturn]] void giveUp(const std::string& what) const;

    struct Slot;

private:
    Slot* m_slot = nullptr;
    std::optional<std::stop_callback<std::function<void()>>> m_onStop;
};

} // namespace framerace::custom
