#pragma once

// How a worker that runs a user's code says whose fault its end is. It writes notices among what it prints,
// since that needs no lock and no other thread, and so works in a signal handler.

#include "engine/worker/link/values.h"

namespace framerace::worker {

/// A notice is this byte, a file's name, a tab, what has happened, and the end of the line. If nothing has
/// happened yet, it only says that the file's code is the one that runs from now on.
inline constexpr char noticeMark = '\x1e';

struct Fault {
    std::string file; ///< Empty if it may have been a call that nobody was waiting for any more.
    std::string what; ///< Follows the file's name, such as "crashed: it divided by zero".
};

/// The worker has died of a user's code.
class CodeCrashed : public LinkLost {
public:
    explicit CodeCrashed(const Fault& fault)
        : LinkLost((fault.file.empty() ? "an earlier call" : fault.file) + " " + fault.what),
          m_backend(fault.file.substr(0, fault.file.rfind('.'))) {}

    /// The back end that is at fault, or "".
    const std::string& backend() const { return m_backend; }

private:
    std::string m_backend;
};

} // namespace framerace::worker
