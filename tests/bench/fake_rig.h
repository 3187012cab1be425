#pragma once

#include "engine/bench/sweep.h"
#include "tests/support/support.h"

namespace framerace::test {

/// A machine with 8 threads, two GPUs and a clock that only its back ends advance. They stand in for Canny's,
/// and by default take these milliseconds for `x` megapixels:
///
///     serial 40 x    opencv 8 x    cpu 2 x    cuda 0.035 x up + (0.19 + 0.03 x) + 0.035 x down    opencl 3 x
///
/// So the GPU breaks even at 0.1 MP. Making and preparing a back end takes 5 ms.
class FakeRig : public bench::Rig {
public:
    struct Call {
        std::string backend;
        double megapixels = 0;
        Resources resources;
        std::stop_token stop;
        Params params;
    };

    /// Gets the default compute time and returns the one to take. May throw.
    std::function<double(const Call&, double)> computeMs = [](const Call&, double usual) { return usual; };
    std::function<bool(const Call&)> answersWrongly = [](const Call&) { return false; };
    std::vector<std::string> warnings;
    double othersShare = 0;
    bench::Power power;
    bool hasGpu = true;
    std::string cpu = "Fake CPU";
    std::optional<bench::OpenClRecord> openCl;

    double clock = 0;
    std::vector<std::string> log; ///< "settle", "flush", "create ID", and "ID" for each computing.

    /// Sweeps are written as on the command line.
    static bench::Results planned(const std::vector<std::string>& sweeps, bench::Plan plan = {});
    void run(bench::Results& results, const bench::SweepObserver& observer = {}, std::stop_token stop = {});
    bench::Results measure(const std::vector<std::string>& sweeps, const bench::Plan& plan = {});

    double now() override { return clock; }
    void settle() override { log.emplace_back("settle"); }
    void waitUntil(double moment, const std::stop_token&) override { clock = std::max(clock, moment); }
    double othersCpuShare() override { return othersShare; }
    void flushCaches(const std::vector<int>& gpus) override;
    bench::Machine describe(const std::vector<int>& gpus, std::stop_token stop) override;
    std::optional<bench::OpenClRecord> describeOpenCl(int) override { return openCl; }
    std::vector<std::string> gpuRivals(const std::vector<int>&, std::stop_token) override { return {}; }
    std::vector<std::string> disturbances(const std::vector<int>&) override { return warnings; }
    bool readsPower(const std::vector<int>& gpus) override;
    bench::Power powerDuring(const std::vector<int>& gpus, const std::function<void()>& work) override;
    std::string whyUnavailable(const BackendSpec& spec, const Params&, const Resources& resources) override;
    std::unique_ptr<Backend> create(const BackendSpec& spec, const Resources& resources) override;
    HostMemory fastestMemory() override { return HostMemory::Pageable; }
};

/// Three sizes around the break-even point: 0.01, 0.25 and 1 MP.
inline const std::string threeSizes = "size=100x100,500x500,1000x1000";

inline QString q(const std::string& text) {
    return QString::fromStdString(text).replace(QChar::Nbsp, ' ');
}

} // namespace framerace::test

#define COMPARE_NEAR(actual, expected, tolerance)                                                            \
    QVERIFY2(std::abs((actual) - (expected)) <= (tolerance), qPrintable(QString::number(actual, 'g', 10)))
