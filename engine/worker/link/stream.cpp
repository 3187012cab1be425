#include "engine/worker/link/stream.h"

#include "kernels/core/error.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace framerace::worker {

Stream::Stream(int descriptor)
    : m_descriptor(descriptor), m_wakeUp(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    std::signal(SIGPIPE, SIG_IGN);
    ::fcntl(descriptor, F_SETFL, ::fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

Stream::~Stream() {
    for (const int descriptor : {m_descriptor, m_wakeUp})
        if (descriptor >= 0)
            ::close(descriptor);
}

bool Stream::await(short event, const std::stop_token& stop, Patience patience) const {
    const std::stop_callback wake(stop, [this] { ::eventfd_write(m_wakeUp, 1); });
    std::array<pollfd, 2> watched{{{m_descriptor, event, 0}, {m_wakeUp, POLLIN, 0}}};
    const int ready =
        ::poll(watched.data(), watched.size(), patience ? static_cast<int>(patience->count()) : -1);
    if (eventfd_t count = 0; watched[1].revents != 0)
        ::eventfd_read(m_wakeUp, &count);
    return ready != 0;
}

std::optional<std::size_t> Stream::read(std::span<char> into, const std::stop_token& stop,
                                        Patience patience) {
    do {
        throwIfStopped(stop);
        const ssize_t count = ::read(m_descriptor, into.data(), into.size());
        if (count >= 0 || (errno != EAGAIN && errno != EINTR))
            return std::max<ssize_t>(count, 0);
    } while (await(POLLIN, stop, patience));
    return std::nullopt;
}

std::optional<std::string> Stream::readUntil(char end, const std::stop_token& stop) {
    constexpr std::size_t longest = 1 << 20;
    std::string text;
    for (char letter = 0; read({&letter, 1}, stop) != 0;) {
        if (letter == end)
            return text;
        if (text.size() < longest)
            text += letter;
    }
    return std::nullopt;
}

bool Stream::write(std::string_view bytes, const std::stop_token& stop) {
    while (!bytes.empty()) {
        throwIfStopped(stop);
        if (const ssize_t count = ::write(m_descriptor, bytes.data(), bytes.size()); count >= 0)
            bytes.remove_prefix(count);
        else if (errno == EAGAIN || errno == EINTR)
            await(POLLOUT, stop, {});
        else
            return false;
    }
    return true;
}

} // namespace framerace::worker
