#pragma once

// In the process that runs users' code: ends it when that code crashes or hangs, and says whose fault it was.

#include <optional>
#include <string>

namespace framerace::custom {

/// What a process's last words say.
struct Fault {
    std::string file;
    std::string what; ///< Follows the file's name, such as "crashed: it divided by zero".
};

/// Nothing unless a line of `printed` holds a fault.
std::optional<Fault> faultIn(const std::string& printed);

/// Installs the handlers for crashes and starts the watch on time limits. Until then, nothing is supervised.
void superviseThisProcess();

/// Marks the time that a thread spends in a user's code.
class Supervised {
public:
    /// `file` is the source's name, and `library` the path of what it was compiled to. Both outlive this object.
    Supervised(const std::string& file, const std::string& library, double limitSeconds);
    ~Supervised();
    Supervised(const Supervised&) = delete;
    Supervised& operator=(const Supervised&) = delete;

    /// For a fault after which the process is of no use, such as one that has lost the GPU. `what` follows the
    /// file's name. It throws UnavailableError if the process is not supervised.
    [[noreturn]] void giveUp(const std::string& what) const;

    struct Slot;

private:
    Slot* m_slot = nullptr;
};

} // namespace framerace::custom
