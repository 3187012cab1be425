#pragma once

#include "engine/worker/client/listener.h"

#include <QTemporaryDir>

#include <thread>
#include <vector>

namespace framerace::worker {

/// While it exists, ssh's prompts go to Listener::ask. The answers pass through a pipe and are kept nowhere.
class Prompts {
public:
    /// Throws UnavailableError.
    explicit Prompts(const Listener& listener);

    /// What ssh's environment needs for it.
    std::vector<std::string> variables() const;

private:
    QTemporaryDir m_folder;
    std::jthread m_thread;
};

} // namespace framerace::worker
