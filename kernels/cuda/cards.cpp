#include "kernels/cuda/cards.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace framerace::cuda {

namespace {

constexpr int turing = 75;
constexpr int jetsonOrin = 87;

/// How one entry of CMAKE_CUDA_ARCHITECTURES runs on a card, from the worst to the best.
enum class Fit { None, CompiledByDriver, MachineCode };

Fit fitOf(std::string_view entry, int capability) {
    int built = 0;
    const auto [end, error] = std::from_chars(entry.data(), entry.data() + entry.size(), built);
    if (error != std::errc())
        return Fit::MachineCode; // The first launch will tell.
    const std::string_view suffix(end, entry.data() + entry.size());
    const bool sameFamily = built / 10 == capability / 10;
    if (built > capability || (suffix.starts_with('a') && built != capability) ||
        (suffix.starts_with('f') && !sameFamily))
        return Fit::None;
    // Machine code also runs on later minor versions, but not to or from a Jetson.
    const bool loads = built == capability || (sameFamily && built != jetsonOrin && capability != jetsonOrin);
    if (loads && !suffix.ends_with("-virtual"))
        return Fit::MachineCode;
    return suffix.ends_with("-real") ? Fit::None : Fit::CompiledByDriver;
}

std::string sentenceOf(const UnusableDevice& card) {
    return fmt::format("GPU {} ({}) cannot be used: {}", card.index, card.name, card.reason);
}

} // namespace

std::string versionText(int version) {
    return version == 0 ? "" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

bool hasTensorCores(const DeviceInfo& card) {
    // The driver does not tell, so this goes by the names under which the chips TU116 and TU117 were sold.
    constexpr std::string_view without[] = {"GTX 16", "MX450", "MX550", "T400",  "T500", "T550",
                                            "T600",   "T1000", "T1200", "T2000", "30HX"};
    const int capability = card.major * 10 + card.minor;
    if (capability != turing)
        return capability >= 70;
    return std::ranges::none_of(
        without, [&](std::string_view name) { return card.name.find(name) != std::string::npos; });
}

std::string whyUnusable(const DeviceInfo& card, const Software& software) {
    const int capability = card.major * 10 + card.minor;
    if (capability < turing)
        return fmt::format(
            "it has compute capability {}.{}, and Framerace needs 7.5 or later (GeForce GTX 16 "
            "or RTX)",
            card.major, card.minor);
    Fit best = software.architectures.empty() ? Fit::MachineCode : Fit::None;
    for (const auto entry : std::views::split(software.architectures, ' '))
        best = std::max(best, fitOf(std::string(entry.begin(), entry.end()), capability));
    if (best == Fit::None)
        return fmt::format("this build has no code for compute capability {}.{}; build it with ./run.sh on "
                           "this machine, or with -DCMAKE_CUDA_ARCHITECTURES=75, which runs on every card",
                           card.major, card.minor);
    if (best == Fit::CompiledByDriver && software.driver < software.runtime)
        return fmt::format(
            "the driver would have to compile this build's code for it, but knows only CUDA {0} "
            "and not {1}; update the driver, or build with ./run.sh cuda {0}",
            versionText(software.driver), versionText(software.runtime));
    return {};
}

Platform platformOf(const std::vector<DeviceInfo>& cards, const Software& software) {
    Platform found{.runtimeVersion = versionText(software.runtime),
                   .driverVersion = versionText(software.driver)};
    for (const DeviceInfo& card : cards) {
        if (std::string reason = whyUnusable(card, software); !reason.empty())
            found.unusable.push_back({card.index, card.name, std::move(reason)});
        else
            found.devices.emplace_back(card).hasTensorCores = hasTensorCores(card);
    }
    if (found.devices.empty())
        found.whyOff = cards.empty() ? "the NVIDIA driver shows no GPU" : sentenceOf(found.unusable.front());
    return found;
}

const DeviceInfo& usableDevice(const Platform& platform, int index) {
    if (const DeviceInfo* found = platform.find(index))
        return *found;
    if (platform.devices.empty())
        throw UnavailableError("CUDA is off: " + platform.whyOff);
    if (const auto card = std::ranges::find(platform.unusable, index, &UnusableDevice::index);
        card != platform.unusable.end())
        throw UnavailableError(sentenceOf(*card));
    const std::size_t count = platform.devices.size() + platform.unusable.size();
    throw UnavailableError(fmt::format("there is no GPU {}; this machine has {}", index,
                                       count == 1 ? "only GPU 0" : fmt::format("GPUs 0 to {}", count - 1)));
}

} // namespace framerace::cuda
