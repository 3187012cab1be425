#pragma once

#include "engine/worker/client/connection.h"
#include "engine/worker/client/listener.h"

#include <future>
#include <set>

namespace framerace::worker {

/// One file of an upload: either on disk or in memory.
struct Item {
    std::string name; ///< Its path below the upload's folder.
    std::string path;
    std::shared_ptr<const std::string> bytes;
};

/// Puts files into a worker's cache. What the cache holds is not sent again, whatever its name. The client
/// alone decides what goes there: a worker has no way to ask for a file.
class Uploads {
public:
    Uploads(Connection& connection, std::string hostName, const Listener& listener)
        : m_connection(connection), m_hostName(std::move(hostName)), m_listener(listener) {}

    /// Returns the folder that holds the items there, and adds to `cost`. `title` is what the user calls
    /// them. Throws InputError for a file that cannot be read, UnavailableError and Cancelled.
    std::string send(const std::string& title, const std::vector<Item>& items, LinkCost& cost,
                     const std::stop_token& stop);

    /// Sends a video in the background, at a pace that leaves room for other requests. Returns its path
    /// there, or nothing if it cannot be read there yet. A video is sent faster than it plays, so there is
    /// mostly a path long before the end: that of a preview, which lacks the rest.
    std::optional<std::string> offer(const Item& item);
    /// Returns false unless the path is that of a preview. offer() then holds it back for a while.
    bool withdraw(const std::string& path);

private:
    struct Content {
        std::string digest;
        std::uint64_t bytes = 0;
    };

    Content contentOf(const Item& item, const std::stop_token& stop);
    std::string transfer(const std::string& title, const std::vector<Item>& items, bool inBackground,
                         LinkCost& cost, const std::stop_token& stop);
    void sendEnd(const Item& item, const Content& content, const std::function<Json(Json)>& ask);
    void put(const Item& item, const Content& content, std::uint64_t from,
             const std::function<void(Json chunk, std::size_t bytes)>& post) const;

    Connection& m_connection;
    std::string m_hostName;
    const Listener& m_listener;

    std::mutex m_mutex;
    std::condition_variable_any m_finished;
    std::map<std::string, Content> m_ofFiles; ///< By their stamps.
    std::map<std::weak_ptr<const std::string>, Content, std::owner_less<>> m_ofBytes;
    std::map<std::string, std::string> m_folders; ///< By the digest of an upload's list.
    std::set<std::string> m_underWay;

    std::string m_preview;
    Clock::time_point m_previewDue;

    std::mutex m_offerMutex;
    std::string m_offered; ///< The stamp of the file that m_background sends, or has sent.
    std::shared_future<std::optional<std::string>> m_offeredPath;
    std::jthread m_background;
};

} // namespace framerace::worker
