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

/// What to tell the user about any exception.
inline std::string messageOf(const std::exception& error) {
    return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

inline void throwIfStopped(const std::stop_token& stop) {
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace framerace
