#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

namespace framerace::worker {

/// How the user follows a connection. Each may be unset, and is called from any thread.
struct Listener {
    /// What takes time, such as "sending film.mp4 to lab: 40 %". An empty text says that it is over.
    std::function<void(const std::string&)> activity;
    /// The link is broken or the worker is dead, and this is why.
    std::function<void(const std::string&)> lost;
    /// The same for a sweep or a search, which will go on once the link is back.
    std::function<void(const std::string&)> resuming;
    /// Gets one of ssh's prompts, and gives the answer or declines. If it is unset, ssh asks in the terminal.
    std::function<std::optional<std::string>(const std::string& prompt, std::stop_token)> ask;

    void tell(const std::string& text) const {
        if (activity)
            activity(text);
    }
};

} // namespace framerace::worker
