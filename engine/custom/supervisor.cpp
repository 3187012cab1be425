#include "engine/custom/supervisor.h"

#include "engine/support/clock.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <span>
#include <thread>

namespace framerace::custom {

/// Signal handlers read the slots, so they take no lock.
struct Supervised::Slot {
    std::atomic<bool> taken = false;
    std::atomic<const char*> file = nullptr; ///< Set last, and cleared first.
    std::atomic<const char*> library = nullptr;
    std::atomic<Clock::time_point> begun;
    std::atomic<double> limitSeconds = 0;
};

namespace {

constexpr std::string_view faultMark = "framerace-fault\t";

std::array<Supervised::Slot, 256> callSlots;
thread_local Supervised::Slot* ownSlot = nullptr;
std::atomic<bool> supervising = false;

[[noreturn]] void endWith(std::string_view file, std::string_view what) {
    const auto part = [](std::string_view text) { return iovec{const_cast<char*>(text.data()), text.size()}; };
    const std::array line{part("\n"), part(faultMark), part(file), part("\t"), part(what), part("\n")};
    std::ignore = ::writev(STDERR_FILENO, line.data(), line.size());
    ::_exit(3);
}

/// The threads of OpenMP have no slot, so their stack has to show whose code they were in.
const char* culprit() {
    if (ownSlot != nullptr)
        return ownSlot->file;
    std::array<void*, 32> frames{};
    for (void* address : std::span(frames).first(::backtrace(frames.data(), frames.size()))) {
        Dl_info place{};
        if (::dladdr(address, &place) == 0)
            continue;
        for (const Supervised::Slot& slot : callSlots)
            if (const char* file = slot.file; file && std::string_view(slot.library) == place.dli_fname)
                return file;
    }
    for (const Supervised::Slot& slot : callSlots)
        if (const char* file = slot.file)
            return file;
    return nullptr;
}

const char* describeCrash(int signal) {
    switch (signal) {
    case SIGSEGV:
    case SIGBUS:
        return "crashed: it used an illegal address, or ran out of stack";
    case SIGFPE:
        return "crashed: it divided a whole number by zero";
    case SIGABRT:
        return "crashed: it was aborted, such as by an assertion that failed";
    default:
        return "crashed: it reached an illegal instruction";
    }
}

void onCrash(int signal) {
    if (const char* file = culprit())
        endWith(file, describeCrash(signal));
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

/// A handler cannot run on a stack that has overflowed.
class SpareStack {
public:
    SpareStack() : m_bytes(std::size_t{1} << 18) {
        const stack_t stack{.ss_sp = m_bytes.data(), .ss_size = m_bytes.size()};
        ::sigaltstack(&stack, &m_earlier);
    }
    ~SpareStack() { ::sigaltstack(&m_earlier, nullptr); }

private:
    std::vector<char> m_bytes;
    stack_t m_earlier{};
};

[[noreturn]] void watchTimeLimits() {
    while (true) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        for (const Supervised::Slot& slot : callSlots) {
            const char* file = slot.file;
            const double limit = slot.limitSeconds;
            if (file && millisecondsBetween(slot.begun, Clock::now()) > 1000 * limit && slot.file == file)
                endWith(file, fmt::format("was stopped: one call took longer than the time limit of {} s", limit));
        }
    }
}

} // namespace

std::optional<Fault> faultIn(const std::string& printed) {
    const std::size_t mark = printed.rfind(faultMark);
    if (mark == std::string::npos)
        return std::nullopt;
    const auto fields = split(split(printed.substr(mark + faultMark.size()), '\n').front(), '\t');
    return Fault{fields.front(), fields.back()};
}

void superviseThisProcess() {
    if (supervising.exchange(true))
        return;
    std::setvbuf(stdout, nullptr, _IOLBF, 0); // What is printed before a crash matters most.
    std::array<void*, 1> frame{};
    ::backtrace(frame.data(), 1); // Its first call loads a library, which a handler must not do.
    struct sigaction action {};
    action.sa_handler = onCrash;
    action.sa_flags = SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGILL, SIGTRAP})
        ::sigaction(signal, &action, nullptr);
    std::atexit([] {
        std::fflush(stdout);
        if (const char* file = culprit())
            endWith(file, "ended its process by calling exit()");
    });
    std::thread(watchTimeLimits).detach();
}

Supervised::Supervised(const std::string& file, const std::string& library, double limitSeconds) {
    thread_local const SpareStack spareStack;
    for (Slot& slot : callSlots) {
        if (slot.taken.exchange(true))
            continue;
        slot.library = library.c_str();
        slot.limitSeconds = limitSeconds;
        slot.begun = Clock::now();
        slot.file = file.c_str();
        ownSlot = m_slot = &slot;
        return;
    }
    throw UnavailableError("too many calls of a user's code are under way at once");
}

Supervised::~Supervised() {
    std::fflush(stdout);
    ownSlot = nullptr;
    m_slot->file = nullptr;
    m_slot->taken = false;
}

void Supervised::giveUp(const std::string& what) const {
    if (!supervising)
        throw UnavailableError(fmt::format("{} {}", m_slot->file.load(), what));
    std::fflush(stdout);
    endWith(m_slot->file.load(), what);
}

} // namespace framerace::custom
