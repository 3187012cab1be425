#pragma once

#include "engine/worker/client/uploads.h"

namespace framerace::worker {

/// What a worker says of its place when it starts.
struct Greeting {
    std::string machine;
    std::string folder; ///< Where it runs.
    std::string home;
};

template <>
struct Wire<Greeting> : WireMembers<Greeting, &Greeting::machine, &Greeting::folder, &Greeting::home> {};

/// One worker process, with what the client knows of it.
struct Session {
    Session(std::unique_ptr<Child> child, const std::string& name, bool isolated, const Listener& listener)
        : sharesFiles(isolated),
          connection(std::move(child), name, isolated, listener.lost),
          uploads(connection, name, listener) {}

    const bool sharesFiles; ///< It is on this machine, so files need not be sent.
    Connection connection;
    Uploads uploads;
    // These are set before anyone else sees the session.
    Greeting greeting;
    Devices devices;
    double roundTripMs = 0;

    std::mutex mutex;                    ///< For the rest.
    std::map<std::string, Json> answers; ///< Those that never change, by their requests.
    std::deque<std::string> pictures;    ///< The digests of the latest ones that it was given.
    std::set<std::string> undecodable;   ///< Inputs of which it gets other pixels than we do.
};

} // namespace framerace::worker
