#include "engine/worker/client/connection.h"

#include "engine/support/text.h"

#include <fmt/format.h>

namespace framerace::worker {

Connection::Connection(std::unique_ptr<Child> child, std::string name, bool sameMachine,
                       std::function<void(const std::string&)> lost)
    : m_child(std::move(child)),
      m_name(std::move(name)),
      m_sameMachine(sameMachine),
      m_lost(std::move(lost)),
      m_link(std::move(*m_child->output), std::move(*m_child->input), !sameMachine),
      m_reader([this](const std::stop_token& stop) { read(stop); }) {}

std::string Connection::whyLost() const {
    const std::scoped_lock lock(m_mutex);
    return m_whyLost;
}

/// Returns why the link has ended, if that is more than that it was closed.
std::string Connection::receiveAll(const std::stop_token& stop) {
    // A process on this machine cannot vanish unnoticed, and a profiler may hold it up for long.
    const auto patience = m_sameMachine ? Stream::Patience() : std::chrono::seconds(4);
    try {
        while (auto arrival = m_link.receive(patience, stop)) {
            const auto id = unpack<std::uint64_t>(arrival->packet, "id");
            const std::scoped_lock lock(m_mutex);
            if (!arrival->packet.contains("event"))
                m_unanswered.erase(id);
            if (const auto inbox = m_inboxes.find(id); inbox != m_inboxes.end())
                inbox->second.push_back(std::move(*arrival));
            m_changed.notify_all();
        }
        return "";
    } catch (const std::exception& error) {
        return messageOf(error);
    }
}

void Connection::read(const std::stop_token& stop) {
    const std::string fault = receiveAll(stop);
    if (stop.stop_requested())
        return;
    m_link.close();
    const std::string lastWords = m_child->finish();
    const std::string cause = !fault.empty()      ? fault
                              : lastWords.empty() ? "it has closed the link"
                                                  : lastWords;
    const std::string why = m_sameMachine ? fmt::format("{} has died: {}", m_name, cause)
                                          : fmt::format("the link to {} is lost: {}", m_name, cause);
    {
        const std::scoped_lock lock(m_mutex);
        m_whyLost = why;
        m_fault = m_sameMachine && fault.empty() ? m_child->fault() : std::nullopt;
        if (m_fault && m_fault->what.empty())
            m_fault->what = "was the last code to run before its process ended: " + split(cause, '\n').back();
        // A cancelled call may have run the same file in another version, or with other parameters.
        if (m_fault && std::ranges::any_of(m_unanswered, [this](auto id) { return !m_inboxes.contains(id); }))
            m_fault->file.clear();
    }
    if (m_lost)
        m_lost(why);
    m_changed.notify_all();
}

void Connection::throwLost() const {
    if (m_fault)
        throw CodeCrashed(*m_fault);
    throw LinkLost(m_whyLost);
}

Connection::Call::Call(Connection& connection, const std::string& kind, Json body)
    : m_connection(connection) {
    {
        const std::scoped_lock lock(connection.m_mutex);
        if (!connection.m_whyLost.empty())
            connection.throwLost();
        m_id = ++connection.m_lastId;
        connection.m_inboxes[m_id];
        connection.m_unanswered.insert(m_id);
    }
    Json packet{{"id", m_id}, {"ask", kind}};
    packet["body"] = std::move(body);
    cost.sentBytes = connection.m_link.send(std::move(packet));
}

Connection::Call::~Call() {
    try {
        if (!m_answered)
            m_connection.m_link.send({{"id", m_id}, {"cancel", true}});
    } catch (const std::exception&) {
        m_connection.m_link.close(); // That stops the work too.
    }
    const std::scoped_lock lock(m_connection.m_mutex);
    m_connection.m_inboxes.erase(m_id);
}

Json Connection::Call::finish(const std::stop_token& stop, const std::function<void(const Json&)>& hear,
                              const std::function<Message(Message)>& reword) {
    while (true) {
        std::unique_lock lock(m_connection.m_mutex);
        std::deque<Link::Arrival>& inbox = m_connection.m_inboxes.at(m_id);
        m_connection.m_changed.wait(lock, stop,
                                    [&] { return !inbox.empty() || !m_connection.m_whyLost.empty(); });
        throwIfStopped(stop);
        if (inbox.empty())
            m_connection.throwLost();
        auto [packet, bytes] = std::move(inbox.front());
        inbox.pop_front();
        lock.unlock();

        cost.receivedBytes += bytes;
        m_answered = !packet.contains("event");
        if (packet.contains("answer"))
            return std::move(packet["answer"]);
        if (m_answered)
            throwPacked(partOf(packet, "error"), reword);
        if (hear)
            hear(packet["event"]);
    }
}

} // namespace framerace::worker
