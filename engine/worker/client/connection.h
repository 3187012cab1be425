#pragma once

#include "engine/worker/client/child.h"
#include "engine/worker/link/link.h"
#include "engine/worker/link/values.h"

#include <map>
#include <set>

namespace framerace::worker {

/// Requests to one worker process. Any number may be under way, from any threads.
class Connection {
public:
    /// `lost` is called once, on another thread, if the link breaks.
    Connection(std::unique_ptr<Child> child, std::string name, bool sameMachine,
               std::function<void(const std::string&)> lost);

    /// One request. Destroying it before its end cancels it.
    class Call {
    public:
        Call(Connection& connection, const std::string& kind, Json body);
        ~Call();
        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;

        /// Gives each event to `hear` until the answer comes, and returns that. Throws what the worker has
        /// thrown, after `reword`; LinkLost; and Cancelled.
        Json finish(const std::stop_token& stop, const std::function<void(const Json&)>& hear = {},
                    const std::function<Message(Message)>& reword = std::identity());

        LinkCost cost; ///< Its bytes so far.

    private:
        Connection& m_connection;
        std::uint64_t m_id = 0;
        bool m_answered = false;
    };

    /// Empty while the link holds.
    std::string whyLost() const;

private:
    void read(const std::stop_token& stop);
    std::string receiveAll(const std::stop_token& stop);
    [[noreturn]] void throwLost() const;

    std::unique_ptr<Child> m_child;
    std::string m_name;
    bool m_sameMachine;
    std::function<void(const std::string&)> m_lost;
    Link m_link;

    mutable std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::uint64_t m_lastId = 0;
    std::map<std::uint64_t, std::deque<Link::Arrival>> m_inboxes;
    std::set<std::uint64_t> m_unanswered; ///< Cancelled requests too, until the worker has given them up.
    std::string m_whyLost;
    std::optional<Fault> m_fault;
    std::jthread m_reader;
};

} // namespace framerace::worker
