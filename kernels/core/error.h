#pragma once

#include <new>
#include <stdexcept>
#include <stop_token>
#include <string>

namespace framerace {

/// Base of everything Framerace throws. The message is written for the user.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A file, parameter or argument is wrong. The message names it and the cause.
class InputError : public Error {
public:
    using Error::Error;
};

/// A back end or device cannot do the work: absent, out of memory or failed.
class UnavailableError : public Error {
public:
    using Error::Error;
};

/// The work was given up because its stop token was triggered.
class Cancelled : public Error {
public:
    Cancelled() : Error("cancelled") {}
};

/// A std::bad_alloc that says how much of the host's memory was needed, and for what.
class OutOfMemory : public std::bad_alloc {
public:
    /// `purpose` completes "... are needed for", or is empty.
    explicit OutOfMemory(std::size_t bytes, const std::string& purpose = {});
    const char* what() const noexcept override { return m_message.what(); }

private:
    std::runtime_error m_message; ///< Unlike a string, it is copied without allocating.
};

/// What to tell the user about any exception.
inline std::string messageOf(const std::exception& error) {
    const bool bare = dynamic_cast<const std::bad_alloc*>(&error) != nullptr &&
                      dynamic_cast<const OutOfMemory*>(&error) == nullptr;
    return bare ? "out of memory" : error.what();
}

inline void throwIfStopped(const std::stop_token& stop) {
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace framerace
