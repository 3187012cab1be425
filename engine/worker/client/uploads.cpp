#include "engine/worker/client/uploads.h"

#include "engine/worker/link/digest.h"

#include <QScopeGuard>
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <list>

namespace framerace::worker {

namespace {

constexpr std::size_t chunkBytes = 1 << 18;
/// The first fills a fast link with a long round trip. The second holds up other requests by some 50 ms.
constexpr std::size_t chunksInHaste = 32;
constexpr std::size_t chunksAtLeisure = 3;

constexpr std::size_t smallestPreviewed = 8 * chunkBytes;

} // namespace

Uploads::Content Uploads::contentOf(const Item& item, const std::stop_token& stop) {
    const std::string stamp = item.bytes ? "" : stampOfFile(item.path);
    {
        const std::scoped_lock lock(m_mutex);
        std::erase_if(m_ofBytes, [](const auto& known) { return known.first.expired(); });
        if (const auto known = m_ofBytes.find(item.bytes); known != m_ofBytes.end())
            return known->second;
        if (const auto known = m_ofFiles.find(stamp); known != m_ofFiles.end())
            return known->second;
    }
    const Content content =
        item.bytes ? Content{digestOf(*item.bytes), item.bytes->size()}
                   : Content{digestOfFile(item.path, stop), std::filesystem::file_size(item.path)};
    const std::scoped_lock lock(m_mutex);
    return (item.bytes ? m_ofBytes[item.bytes] : m_ofFiles[stamp]) = content;
}

void Uploads::put(const Item& item, const Content& content, std::uint64_t from,
                  const std::function<void(Json, std::size_t)>& post) const {
    std::ifstream file(item.path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(from));
    do {
        std::vector<std::uint8_t> chunk(std::min<std::uint64_t>(chunkBytes, content.bytes - from));
        const std::size_t count = chunk.size();
        if (item.bytes)
            std::copy_n(item.bytes->data() + from, count, chunk.data());
        else if (!file.read(reinterpret_cast<char*>(chunk.data()), std::ssize(chunk)))
            throw InputError(item.path + ": the file was changed while it was being sent");
        Json body{{"digest", content.digest}, {"size", content.bytes}, {"offset", from}};
        body["bytes"] = Json::binary(std::move(chunk));
        post(std::move(body), count);
        from += count;
    } while (from < content.bytes);
}

/// Many videos have their index at the end, so a preview needs that first.
void Uploads::sendEnd(const Item& item, const Content& content, const std::function<Json(Json)>& ask) {
    constexpr int shareOfIndex = 128;
    Json path;
    put(item, content, content.bytes - std::max<std::uint64_t>(chunkBytes, content.bytes / shareOfIndex),
        [&](Json chunk, std::size_t) {
            chunk["preview"] = {{"name", item.name}};
            path = ask(std::move(chunk));
        });
    const std::scoped_lock lock(m_mutex);
    m_preview = path.is_string() ? path.get<std::string>() : "";
    m_previewDue = Clock::now() + std::chrono::milliseconds(100); // Its start is on the way by then.
}

std::string Uploads::transfer(const std::string& title, const std::vector<Item>& items, bool inBackground,
                              LinkCost& cost, const std::stop_token& stop) {
    std::vector<Content> contents;
    Json files = Json::array();
    Digest digest;
    digest.add(title);
    for (const Item& item : items) {
        contents.push_back(contentOf(item, stop));
        files.push_back({{"name", item.name}, {"digest", contents.back().digest}});
        digest.add(item.name + '\0' + contents.back().digest);
    }
    const std::string key = digest.text();
    {
        std::unique_lock lock(m_mutex);
        m_finished.wait(lock, stop, [&] { return !m_underWay.contains(key); });
        throwIfStopped(stop);
        if (const auto known = m_folders.find(key); known != m_folders.end())
            return known->second;
        m_underWay.insert(key);
    }
    bool told = false;
    const auto atTheEnd = qScopeGuard([&] {
        if (told)
            m_listener.tell("");
        const std::scoped_lock lock(m_mutex);
        m_underWay.erase(key);
        m_finished.notify_all();
    });

    const auto finish = [&](Connection::Call& call) {
        Json answer = call.finish(stop, {}, [&](const Message& message) {
            return message.after(fmt::format("{} cannot be sent to {}: ", title, m_hostName));
        });
        cost.sentBytes += call.cost.sentBytes;
        cost.receivedBytes += call.cost.receivedBytes;
        return answer;
    };
    const auto askForFolder = [&] {
        Connection::Call call(m_connection, "folder", {{"key", key}, {"files", files}});
        return finish(call);
    };
    Json answer = askForFolder();
    if (answer.contains("missing")) {
        std::map<std::size_t, std::uint64_t> missing; // How much the worker has of each.
        double total = 0;
        for (const Json& entry : listOf(answer["missing"])) {
            const auto index = unpack<std::size_t>(entry, "file");
            const auto have = unpack<std::uint64_t>(entry, "have");
            expect(index < items.size() && have <= contents[index].bytes,
                   "it misses a file that was not offered");
            missing[index] = have;
            total += static_cast<double>(contents[index].bytes - have);
        }
        std::list<Connection::Call> calls;
        double done = 0;
        auto toldAt = Clock::now();
        const auto post = [&](Json chunk, std::size_t bytes) {
            constexpr double pauseMs = 200;
            calls.emplace_back(m_connection, "put", std::move(chunk));
            for (; calls.size() > (inBackground ? chunksAtLeisure : chunksInHaste); calls.pop_front())
                finish(calls.front());
            done += static_cast<double>(bytes);
            if (millisecondsBetween(toldAt, Clock::now()) < pauseMs || total == 0)
                return;
            m_listener.tell(fmt::format("sending {} to {}: {:.0f} %", title, m_hostName, 100 * done / total));
            toldAt = Clock::now();
            told = true;
        };
        if (inBackground && contents[0].bytes > smallestPreviewed)
            sendEnd(items[0], contents[0], [&](Json chunk) {
                Connection::Call call(m_connection, "put", std::move(chunk));
                return finish(call);
            });
        for (const auto& [index, have] : missing)
            put(items[index], contents[index], have, post);
        // The worker stores chunks in the order of their arrival, so this need not wait for them.
        Connection::Call again(m_connection, "folder", {{"key", key}, {"files", files}});
        std::ranges::for_each(calls, finish);
        answer = finish(again);
    }
    const auto folder = unpack<std::string>(answer, "folder");
    const std::scoped_lock lock(m_mutex);
    return m_folders[key] = folder;
}

std::string Uploads::send(const std::string& title, const std::vector<Item>& items, LinkCost& cost,
                          const std::stop_token& stop) {
    return transfer(title, items, false, cost, stop);
}

std::optional<std::string> Uploads::offer(const Item& item) {
    const std::scoped_lock lock(m_offerMutex);
    if (const std::string stamp = stampOfFile(item.path); std::exchange(m_offered, stamp) != stamp) {
        m_background = {};
        {
            const std::scoped_lock held(m_mutex);
            m_preview.clear();
        }
        std::packaged_task task([this, item](const std::stop_token& stop) -> std::optional<std::string> {
            try {
                LinkCost unused;
                return transfer(item.path, {item}, true, unused, stop) + '/' + item.name;
            } catch (const std::exception&) {
                return std::nullopt; // Such as on a full disk. Its frames go as pixels then.
            }
        });
        m_offeredPath = task.get_future();
        m_background = std::jthread(std::move(task));
    }
    const bool done = m_offeredPath.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    const std::scoped_lock held(m_mutex);
    // The worker has the preview open, so that stays in use for as long as it serves.
    if (!m_preview.empty() && Clock::now() >= m_previewDue)
        return m_preview;
    if (done)
        m_previewDue = Clock::time_point::max();
    return done ? m_offeredPath.get() : std::nullopt;
}

bool Uploads::withdraw(const std::string& path) {
    const std::scoped_lock lock(m_mutex);
    if (path == m_preview)
        m_previewDue = std::max(m_previewDue, Clock::now() + std::chrono::seconds(1));
    return path == m_preview;
}

} // namespace framerace::worker
