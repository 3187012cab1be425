#include "engine/worker/client/child.h"

#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <QString>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>

namespace framerace::worker {

using namespace std::chrono_literals;

namespace {

/// start.sh writes this to standard error as it begins.
constexpr char endOfGreeting = '\034';

/// Nothing if the process is still there after that long.
std::optional<int> statusWithin(pid_t id, std::chrono::milliseconds patience) {
    constexpr auto pause = 2ms;
    int status = 0;
    for (; ::waitpid(id, &status, WNOHANG) == 0; patience -= pause) {
        if (patience <= 0ms)
            return std::nullopt;
        std::this_thread::sleep_for(pause);
    }
    return status;
}

/// They share our process group, because ssh could not ask on the terminal otherwise.
void terminateWithDescendants(pid_t id) {
    std::ifstream list(fmt::format("/proc/{0}/task/{0}/children", id));
    const std::vector<pid_t> children(std::istream_iterator<pid_t>(list), {});
    ::kill(id, SIGTERM);
    std::ranges::for_each(children, terminateWithDescendants);
}

/// Freeing a GPU can take a process seconds, which nobody should wait for.
void endInBackground(pid_t id) {
    std::thread([id] {
        for (const int signal : {SIGTERM, SIGKILL}) {
            if (statusWithin(id, 500ms))
                return;
            ::kill(id, signal);
        }
        ::waitpid(id, nullptr, 0);
    }).detach();
}

} // namespace

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

Child::Child(const std::string& command, const std::vector<std::string>& variables, Printer print) {
    std::vector<std::string> arguments{"sh", "-c", "trap '' INT; " + command};
    std::vector<std::string> environment = variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
        if (std::ranges::none_of(variables, [&](const std::string& own) { return own.starts_with(name); }))
            environment.emplace_back(*entry);
    }

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    std::array<std::optional<Stream>, 3> ours;
    std::vector<int> theirs;
    int fault = 0;
    for (int stream = 0; stream < 3 && fault == 0; ++stream) {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
            fault = errno;
            break;
        }
        ours.at(stream).emplace(ends[stream == STDIN_FILENO ? 1 : 0]);
        theirs.push_back(ends[stream == STDIN_FILENO ? 0 : 1]);
        ::posix_spawn_file_actions_adddup2(&actions, theirs.back(), stream);
    }
    if (fault == 0)
        fault = ::posix_spawn(&m_id, "/bin/sh", &actions, nullptr, pointersTo(arguments).data(),
                              pointersTo(environment).data());
    ::posix_spawn_file_actions_destroy(&actions);
    std::ranges::for_each(theirs, ::close);
    if (fault != 0)
        throw UnavailableError("a process cannot be started: " + std::generic_category().message(fault));

    input.emplace(std::move(*ours[STDIN_FILENO]));
    output.emplace(std::move(*ours[STDOUT_FILENO]));
    m_errorReader = std::jthread(
        [this, print = std::move(print)](const std::stop_token& stop, Stream errors) {
            readErrors(std::move(errors), print, stop);
        },
        std::move(*ours[STDERR_FILENO]));
}

Child::~Child() {
    input.reset();
    if (m_id > 0)
        endInBackground(m_id);
}

void Child::terminate() const {
    if (m_id > 0)
        terminateWithDescendants(m_id);
}

/// Returns the rest of the text.
std::string Child::takeNotices(std::string_view text) {
    constexpr std::size_t longestNotice = 1000;
    const std::scoped_lock lock(m_mutex);
    std::string rest;
    for (const char letter : text) {
        if (letter == noticeMark) {
            rest += std::exchange(m_notice, "").value_or("");
        } else if (!m_notice) {
            rest += letter;
        } else if (letter != '\n' && m_notice->size() < longestNotice) {
            *m_notice += letter;
        } else if (const std::string notice = *std::exchange(m_notice, {}); split(notice, '\t').size() != 2) {
            rest += notice + letter;
        } else if (!m_fault || m_fault->what.empty()) {
            m_fault = {split(notice, '\t')[0], split(notice, '\t')[1]};
        }
    }
    return rest;
}

std::optional<Fault> Child::fault() {
    const std::scoped_lock lock(m_mutex);
    return m_fault;
}

void Child::readErrors(Stream errors, const Printer& print, const std::stop_token& stop) {
    constexpr std::size_t keptBytes = 2000;
    std::array<char, 4096> buffer{};
    try {
        while (const std::size_t count = errors.read(buffer, stop).value_or(0)) {
            const std::string text = takeNotices({buffer.data(), count});
            if (std::string shown = text; std::erase(shown, endOfGreeting) < text.size())
                print(shown);
            const std::scoped_lock lock(m_mutex);
            m_lastErrors += text;
            if (const std::size_t end = m_lastErrors.rfind(endOfGreeting); end != std::string::npos)
                m_lastErrors.erase(0, end + 1);
            m_lastErrors.erase(0, m_lastErrors.size() - std::min(keptBytes, m_lastErrors.size()));
        }
    } catch (const Cancelled&) {
        return;
    }
    const std::scoped_lock lock(m_mutex);
    m_hasClosed = true;
    m_closed.notify_all();
}

std::string Child::finish() {
    constexpr std::ptrdiff_t shownLines = 12;
    std::unique_lock lock(m_mutex);
    m_closed.wait_for(lock, 300ms, [&] { return m_hasClosed; });
    std::vector<std::string> lines;
    for (const std::string& line : split(m_lastErrors, '\n'))
        if (const QString words = QString::fromStdString(line).trimmed(); !words.isEmpty())
            lines.push_back(words.toStdString());
    lines.erase(lines.begin(), lines.end() - std::min(shownLines, std::ssize(lines)));

    const auto status = statusWithin(m_id, 100ms);
    if (status)
        m_id = -1;
    else
        ::kill(m_id, SIGKILL);
    if (status && WIFSIGNALED(*status))
        lines.push_back(fmt::format("it was ended by a signal ({})", ::strsignal(WTERMSIG(*status))));
    else if (status && lines.empty())
        lines.push_back(fmt::format("it ended with status {}", WEXITSTATUS(*status)));
    return join(lines, "\n");
}

} // namespace framerace::worker
