#pragma once

#include "engine/live/live_session.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace framerace {

/// Opens a source and delivers its frames, at their own pace, on a thread of its own. Commands only leave a
/// note for that thread, so none of them blocks.
class Player {
public:
    struct Event {
        std::uint64_t opening = 0; ///< Which call of open() this is about.
        SourceStatus status;       ///< Without `dropped`.
        std::optional<Frame> frame;
        std::int64_t passedOver = 0; ///< A camera's frames before this one that came too fast to be read.
    };

    /// `deliver` is called on the player's thread, with no lock held.
    Player(SourceOpener opener, std::function<void(Event)> deliver);
    ~Player();

    void open(const std::string& input, const Reading& reading, std::uint64_t opening);
    void setPlaying(bool playing);
    void setLooping(bool looping);
    void setSuspended(bool suspended);
    void seek(std::int64_t frame);
    void step(int frames);

private:
    /// What has been asked for.
    struct Requests {
        std::string input;
        Reading reading;
        std::uint64_t opening = 0;
        std::optional<bool> playing; ///< Unset until the user or the kind of source decides.
        bool looping = false;
        bool suspended = false;
        std::optional<std::int64_t> seekTo;
        std::uint64_t revision = 0; ///< Counts commands.
    };

    void command(const std::function<void()>& change);
    void interrupt();
    void run(const std::stop_token& stop);
    bool act(const Requests& requests, const std::stop_token& interrupted);
    void openSource(const Requests& requests, const std::stop_token& interrupted);
    void advance(const Requests& requests, const std::stop_token& interrupted);
    bool readAhead(const std::stop_token& interrupted);
    void deliverAhead(const Requests& requests);
    void fail(const std::exception& error, bool lost);
    void report(std::optional<Frame> frame = {}, std::int64_t passedOver = 0);

    SourceOpener m_opener;
    std::function<void(Event)> m_deliver;

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    Requests m_requests;
    std::stop_source m_interrupt; ///< Ends a seek or a read that a later command has made pointless.
    std::int64_t m_position = 0;  ///< The frame last delivered or sought.

    // Only the player's thread touches these.
    std::unique_ptr<Source> m_source;
    std::uint64_t m_opening = 0;
    SourceStatus m_status;
    std::optional<Frame> m_ahead; ///< Decoded, and waiting for its time.
    Clock::time_point m_due;      ///< When to deliver it, or when to try a lost camera again.
    double m_seconds = 0;         ///< The time stamp of the frame last delivered.
    bool m_shown = false;         ///< Whether any frame was delivered since opening or seeking.
    bool m_ended = false;
    std::deque<Clock::time_point> m_recent;

    std::jthread m_thread;
};

} // namespace framerace
