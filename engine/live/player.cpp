#include "engine/live/player.h"

#include <algorithm>
#include <utility>

namespace framerace {

using namespace std::chrono_literals;

namespace {

constexpr auto reconnectInterval = 500ms;
constexpr auto rateWindow = 2s;
/// A gap in the time stamps longer than this is not waited out.
constexpr double longestGapSeconds = 5;

} // namespace

Player::Player(SourceOpener opener, std::function<void(Event)> deliver)
    : m_opener(std::move(opener)),
      m_deliver(std::move(deliver)),
      m_thread([this](const std::stop_token& stop) { run(stop); }) {}

Player::~Player() {
    m_thread.request_stop();
    command([&] { interrupt(); });
}

void Player::command(const std::function<void()>& change) {
    const std::scoped_lock lock(m_mutex);
    change();
    ++m_requests.revision;
    m_changed.notify_all();
}

void Player::interrupt() {
    std::exchange(m_interrupt, {}).request_stop();
}

void Player::open(const std::string& input, const Reading& reading, std::uint64_t opening) {
    command([&] {
        m_requests.input = input;
        m_requests.reading = reading;
        m_requests.opening = opening;
        m_requests.playing.reset();
        m_requests.seekTo.reset();
        m_position = 0;
        interrupt();
    });
}

void Player::setPlaying(bool playing) {
    command([&] { m_requests.playing = playing; });
}

void Player::setLooping(bool looping) {
    command([&] { m_requests.looping = looping; });
}

void Player::setSuspended(bool suspended) {
    command([&] { m_requests.suspended = suspended; });
}

void Player::seek(std::int64_t frame) {
    command([&] {
        m_requests.seekTo = m_position = std::max<std::int64_t>(frame, 0);
        interrupt();
    });
}

void Player::step(int frames) {
    command([&] {
        m_requests.playing = false;
        m_requests.seekTo = m_position = std::max<std::int64_t>(m_position + frames, 0);
        interrupt();
    });
}

void Player::run(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    while (!stop.stop_requested()) {
        const Requests requests = m_requests;
        const std::stop_token interrupted = m_interrupt.get_token();
        if (!requests.suspended)
            m_requests.seekTo.reset();
        lock.unlock();

        bool more = true;
        try {
            more = !requests.suspended && act(requests, interrupted);
        } catch (const Cancelled&) {
            m_due = {};
        } catch (const SourceLost& error) {
            fail(error, true);
        } catch (const std::exception& error) {
            fail(error, m_status.state == SourceState::Reconnecting);
        }

        lock.lock();
        const auto commanded = [&] { return m_requests.revision != requests.revision; };
        if (more)
            m_changed.wait_until(lock, stop, m_due, commanded);
        else
            m_changed.wait(lock, stop, commanded);
    }
}

/// Takes one step. Returns false if there is nothing more to do until the next command, else m_due says when
/// the next step is.
bool Player::act(const Requests& requests, const std::stop_token& interrupted) {
    if (requests.opening != m_opening) {
        m_opening = requests.opening;
        m_status = {};
        try {
            openSource(requests, interrupted);
        } catch (const Cancelled&) {
            m_opening = 0; // If it was only a seek that interrupted, the next step opens again.
            throw;
        }
    } else if (m_status.state == SourceState::Reconnecting) {
        if (Clock::now() < m_due)
            return true;
        openSource(requests, interrupted);
    }
    if (!m_source)
        return false;

    const SourceKind kind = m_status.info.kind;
    const bool playing = kind != SourceKind::Still &&
                         requests.playing.value_or(kind == SourceKind::Video || kind == SourceKind::Camera);
    if (requests.seekTo || (playing && m_ended)) {
        m_ahead.reset();
        m_shown = m_ended = false;
        m_source->seek(requests.seekTo.value_or(0), interrupted);
    }
    if (playing != m_status.playing) {
        m_status.playing = playing;
        m_recent.clear();
        m_due = Clock::now();
        report();
    }
    // A paused camera is still read, which keeps its buffers fresh and shows when it is unplugged.
    if (!playing && (m_shown || m_ended) && kind != SourceKind::Camera)
        return false;
    advance(requests, interrupted);
    return true;
}

void Player::openSource(const Requests& requests, const std::stop_token& interrupted) {
    m_source.reset();
    m_ahead.reset();
    m_recent.clear();
    m_shown = m_ended = false;
    m_source = m_opener(requests.input, requests.reading, interrupted);
    m_status = {.state = SourceState::Ready, .info = m_source->info()};
    m_due = {};
}

void Player::advance(const Requests& requests, const std::stop_token& interrupted) {
    if (m_ahead || readAhead(interrupted)) {
        if (m_ahead && (!m_shown || Clock::now() >= m_due))
            deliverAhead(requests);
        return;
    }
    m_ended = true;
    if (!requests.looping || !m_shown) {
        const std::scoped_lock lock(m_mutex);
        if (m_requests.opening == m_opening)
            m_requests.playing = false;
    }
}

/// Returns false at the end of the source.
bool Player::readAhead(const std::stop_token& interrupted) {
    try {
        m_ahead = m_source->read(interrupted);
    } catch (const InputError& error) {
        if (m_status.info.kind != SourceKind::Folder)
            throw;
        m_status.message = explain(error).after("Skipped ");
        report();
        return true;
    }
    m_status.info = m_source->info();
    if (!m_ahead)
        return false;

    const auto now = Clock::now();
    const std::chrono::duration<double> gap(std::clamp(m_ahead->seconds - m_seconds, 0.0, longestGapSeconds));
    const bool paced = m_shown && m_status.info.kind != SourceKind::Camera;
    // Where decoding is too slow the video slows down, and does not race to catch up afterwards.
    m_due = paced ? std::max(now, m_due + std::chrono::duration_cast<Clock::duration>(gap)) : now;
    return true;
}

void Player::deliverAhead(const Requests& requests) {
    Frame frame = *std::exchange(m_ahead, {});
    if (m_shown && !m_status.playing)
        return;
    std::int64_t passedOver = 0;
    {
        const std::scoped_lock lock(m_mutex);
        if (m_requests.seekTo || m_requests.opening != requests.opening)
            return;
        // The frames of a pause do not count.
        if (m_status.info.kind == SourceKind::Camera && !m_recent.empty())
            passedOver = std::max<std::int64_t>(frame.index - m_position - 1, 0);
        m_position = frame.index;
    }
    const auto now = Clock::now();
    if (m_status.info.kind != SourceKind::Camera)
        frame.captured = now;
    m_shown = true;
    m_seconds = frame.seconds;
    m_recent.push_back(now);
    while (m_recent.size() > 2 && m_recent.front() < now - rateWindow)
        m_recent.pop_front();
    report(std::move(frame), passedOver);
}

void Player::fail(const std::exception& error, bool lost) {
    m_source.reset();
    m_ahead.reset();
    m_recent.clear();
    m_due = lost ? Clock::now() + reconnectInterval : Clock::time_point();
    if (m_status.state == SourceState::Reconnecting)
        return; // The first message says more than that the camera is still absent.
    m_status.state = lost ? SourceState::Reconnecting : SourceState::Failed;
    m_status.message = explain(error);
    m_status.playing = false;
    report();
}

void Player::report(std::optional<Frame> frame, std::int64_t passedOver) {
    const double span = m_recent.empty() ? 0 : millisecondsBetween(m_recent.front(), m_recent.back());
    m_status.measuredFps = span > 0 ? 1000.0 * static_cast<double>(m_recent.size() - 1) / span : 0;
    m_deliver({m_opening, m_status, std::move(frame), passedOver});
}

} // namespace framerace
