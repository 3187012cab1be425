#include "engine/custom/supervisor.h"

#include "engine/support/clock.h"
#include "engine/worker/link/fault.h"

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
    std::atomic<Clock::time_point> abandoned;
    std::atomic<double> limitSeconds = 0;
};

namespace {

constexpr auto never = Clock::time_point::max();

std::array<Supervised::Slot, 256> callSlots;
thread_local Supervised::Slot* ownSlot = nullptr;
std::atomic<bool> supervising = false;

void writeNotice(std::string_view file, std::string_view what) {
    const auto part = [](std::string_view text) {
        return iovec{const_cast<char*>(text.data()), text.size()};
    };
    const std::array line{part({&worker::noticeMark, 1}), part(file), part("\t"), part(what), part("\n")};
    std::ignore = ::writev(STDERR_FILENO, line.data(), line.size());
}

[[noreturn]] void endWith(const Supervised::Slot& slot, std::string_view what) {
    const char* file = slot.file;
    writeNotice(file == nullptr || slot.abandoned.load() != never ? "" : file, what);
    // The link's thread gets a moment to send what is queued, such as the points that a sweep has measured.
    const timespec moment{.tv_nsec = 50'000'000};
    ::nanosleep(&moment, nullptr);
    ::_exit(3);
}

/// The threads of OpenMP have no slot, so their stack has to show whose code they were in.
const Supervised::Slot* culprit() {
    if (ownSlot != nullptr)
        return ownSlot;
    std::array<void*, 32> frames{};
    for (void* address : std::span(frames).first(::backtrace(frames.data(), frames.size()))) {
        Dl_info place{};
        if (::dladdr(address, &place) == 0)
            continue;
        for (const Supervised::Slot& slot : callSlots)
            if (slot.file != nullptr && std::string_view(slot.library) == place.dli_fname)
                return &slot;
    }
    for (const Supervised::Slot& slot : callSlots)
        if (slot.file != nullptr)
            return &slot;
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
    if (const Supervised::Slot* slot = culprit())
        endWith(*slot, describeCrash(signal));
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
            constexpr auto patience = std::chrono::seconds(2);
            const auto now = Clock::now();
            if (slot.file == nullptr)
                continue;
            if (now - patience > slot.abandoned.load())
                endWith(slot, "was stopped, since its answer was no longer wanted");
            if (const double limit = slot.limitSeconds; millisecondsBetween(slot.begun, now) > 1000 * limit)
                endWith(slot,
                        fmt::format("was stopped: one call took longer than the time limit of {} s", limit));
        }
    }
}

} // namespace

void superviseThisProcess() {
    if (supervising.exchange(true))
        return;
    std::array<void*, 1> frame{};
    ::backtrace(frame.data(), 1); // Its first call loads a library, which a handler must not do.
    struct sigaction action {};
    action.sa_handler = onCrash;
    action.sa_flags = SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGILL, SIGTRAP})
        ::sigaction(signal, &action, nullptr);
    std::atexit([] {
        std::fflush(stdout);
        if (const Supervised::Slot* slot = culprit())
            endWith(*slot, "ended its process by calling exit()");
    });
    std::thread(watchTimeLimits).detach();
}

void superviseThisThread() {
    thread_local const SpareStack spareStack;
}

Supervised::Supervised(const std::string& file, const std::string& library, double limitSeconds,
                       const std::stop_token& stop) {
    superviseThisThread();
    // No handler runs after _exit() or SIGKILL, so the client must know beforehand whose turn it is.
    static std::atomic<const char*> announced = nullptr;
    if (supervising && announced.exchange(file.c_str()) != file.c_str())
        writeNotice(file, "");
    for (Slot& slot : callSlots) {
        if (slot.taken.exchange(true))
            continue;
        slot.library = library.c_str();
        slot.limitSeconds = limitSeconds;
        slot.begun = Clock::now();
        slot.abandoned = never;
        slot.file = file.c_str();
        ownSlot = m_slot = &slot;
        m_onStop.emplace(stop, [&slot] { slot.abandoned = Clock::now(); });
        return;
    }
    throw UnavailableError("too many calls of a user's code are under way at once");
}

Supervised::~Supervised() {
    std::fflush(stdout);
    m_onStop.reset();
    ownSlot = nullptr;
    m_slot->file = nullptr;
    m_slot->taken = false;
}

void Supervised::giveUp(const std::string& what) const {
    if (!supervising)
        throw UnavailableError(fmt::format("{} {}", m_slot->file.load(), what));
    std::fflush(stdout);
    endWith(*m_slot, what);
}

} // namespace framerace::custom
