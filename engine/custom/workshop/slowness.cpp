#include "engine/custom/workshop/slowness.h"

#include <QRegularExpression>
#include <fmt/format.h>

namespace framerace::custom {

namespace {

constexpr int registersOfMultiprocessor = 1 << 16;

void adviseOnKernel(const KernelResources& kernel, std::vector<std::string>& advice) {
    constexpr int manyRegisters = 64;
    constexpr int muchSharedMemory = 32 << 10;
    if (kernel.spillStoreBytes + kernel.spillLoadBytes > 0)
        advice.push_back(
            fmt::format("{} runs out of registers and spills them into slow memory. Keep fewer values "
                        "alive at once, or loosen its __launch_bounds__.",
                        kernel.name));
    else if (kernel.stackBytes > 0)
        advice.push_back(
            fmt::format("{} keeps {} bytes for each thread in slow local memory. The usual causes are "
                        "printf and an array whose index is not known when compiling.",
                        kernel.name, kernel.stackBytes));
    if (kernel.registers > manyRegisters)
        advice.push_back(fmt::format(
            "With {} registers each, at most {} threads of {} fit on a multiprocessor, "
            "which may be too few to hide the wait for memory.",
            kernel.registers, registersOfMultiprocessor / kernel.registers / 32 * 32, kernel.name));
    if (kernel.sharedBytes > muchSharedMemory)
        advice.push_back(fmt::format("A block of {} takes {} KB of shared memory, so few blocks fit on a "
                                     "multiprocessor.",
                                     kernel.name, kernel.sharedBytes >> 10));
}

} // namespace

double bandwidthShare(std::size_t bytes, double milliseconds, double bandwidth) {
    return static_cast<double>(bytes) / (milliseconds * 1e6) / bandwidth;
}

std::size_t leastBytes(const Result& result) {
    const Input& input = result.input;
    const ImageView view = input.view();
    return (input.data ? input.data->bytes : static_cast<std::size_t>(view.size().area()) * view.channels) +
           bytesOf(result.output);
}

bool sizesSharedAtLaunch(const KernelResources& kernel, const std::string& source) {
    static const QRegularExpression declaration(R"(extern\s+__shared__)");
    const QString name = QString::fromStdString(kernel.name).section('<', 0, 0).section("::", -1);
    const QRegularExpression head("^[^{;]*\\b" + QRegularExpression::escape(name) + "\\s*\\(");
    const QStringList pieces = QString::fromStdString(source).split("__global__");
    // What stands before the first kernel may serve any of them.
    return pieces.first().contains(declaration) || pieces.filter(head).join('\n').contains(declaration);
}

std::vector<std::string> adviceOn(const std::vector<KernelResources>& kernels,
                                  const std::optional<PhaseTimes>& times, std::optional<double> share) {
    constexpr double launchBoundMs = 0.03;
    constexpr double highShare = 0.6;
    std::vector<std::string> advice;
    for (const KernelResources& kernel : kernels)
        adviseOnKernel(kernel, advice);
    if (!times)
        return advice;
    const double copies = times->upload + times->download;
    if (copies > 0 && times->compute < launchBoundMs)
        advice.emplace_back(
            "The work is so brief that launching it and waiting for it take much of the time. Judge "
            "it on a larger input.");
    else if (share && *share > 1)
        advice.emplace_back(
            "The input and output fit in the cache, which is faster than the memory. Judge it on a "
            "larger input.");
    else if (share && *share >= highShare)
        advice.emplace_back("It is close to the limit of the memory, so there is little left to gain.");
    else if (share)
        advice.push_back(
            fmt::format("Reading the input and writing the output once would take {:.2g} % of this "
                        "time. The rest goes into arithmetic, repeated or scattered reads, or waiting.",
                        100 * *share));
    if (copies > times->compute)
        advice.push_back(
            fmt::format("The copies to and from the GPU take {:.0f} % of the call, and a faster kernel "
                        "does not shorten them.",
                        100 * copies / (copies + times->compute)));
    return advice;
}

} // namespace framerace::custom
