#include "tests/bench/fake_rig.h"

#include "tests/support/catalog.h"

namespace framerace::test {

namespace {

class FakeBackend : public Backend {
public:
    FakeBackend(FakeRig& rig, FakeRig::Call call) : m_rig(rig), m_call(std::move(call)) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_call.params = params;
        m_pixels = operand.image.size().area();
        m_call.megapixels = static_cast<double>(m_pixels) / 1e6;
        m_rig.clock += 5;
    }
    void upload() override { m_rig.clock += onGpu() ? 0.035 * m_call.megapixels : 0; }
    void download() override { upload(); }

    void compute(std::stop_token stop) override {
        static const std::map<std::string, double> perMegapixel{
            {"serial", 40}, {"opencv", 8}, {"cpu", 2}, {"cuda", 0.03}, {"opencl", 3}};
        m_call.stop = stop;
        m_rig.clock += m_rig.computeMs(m_call, perMegapixel.at(m_call.backend) * m_call.megapixels +
                                                   (onGpu() ? 0.19 : 0));
        m_rig.log.push_back(m_call.backend);
    }

    Output output() const override {
        Image pixel({1, 1}, 1);
        *pixel.data() = m_rig.answersWrongly(m_call) ? 0 : 255;
        return Mask{pixel};
    }

    Traffic traffic() const override { return onGpu() ? Traffic{m_pixels, m_pixels} : Traffic(); }

private:
    bool onGpu() const { return m_call.backend == "cuda"; }

    FakeRig& m_rig;
    FakeRig::Call m_call;
    std::size_t m_pixels = 0;
};

} // namespace

bench::Results FakeRig::planned(const std::vector<std::string>& sweeps, bench::Plan plan) {
    Job job = jobOf("canny");
    job.input = "sample:camera";
    job.framing = {.size = Size{1000, 1000}, .fit = Fit::Tile};
    for (const std::string& sweep : sweeps)
        plan.axes.push_back(bench::parseAxis(sweep, algorithmOf("canny")));
    return bench::planResults(job, plan);
}

void FakeRig::run(bench::Results& results, const bench::SweepObserver& observer, std::stop_token stop) {
    bench::runSweep(results, *this, observer, std::move(stop));
}

bench::Results FakeRig::measure(const std::vector<std::string>& sweeps, const bench::Plan& plan) {
    bench::Results results = planned(sweeps, plan);
    run(results);
    return results;
}

void FakeRig::flushCaches(const std::vector<int>&) {
    clock += 1;
    log.emplace_back("flush");
}

bench::Machine FakeRig::describe(const std::vector<int>& gpus, std::stop_token) {
    bench::Machine machine{.cpu = cpu, .threads = 8, .memoryBandwidth = 10, .build = "release"};
    for (const int gpu : gpus)
        if (hasGpu && gpu < 2)
            machine.gpus.push_back(
                {.index = gpu, .name = "Fake GPU", .contextMs = 300, .bandwidth = {1000, 50, 50}});
    return machine;
}

bool FakeRig::readsPower(const std::vector<int>& gpus) {
    return power.cpuWatts || (power.gpuWatts && !gpus.empty());
}

bench::Power FakeRig::powerDuring(const std::vector<int>& gpus, const std::function<void()>& work) {
    work();
    return {power.cpuWatts, gpus.empty() ? std::nullopt : power.gpuWatts};
}

std::string FakeRig::whyUnavailable(const BackendSpec& spec, const Params&, const Resources& resources) {
    if (spec.kind == BackendKind::OpenCl && !openCl)
        return "OpenCL is off";
    const bool absent = !hasGpu || std::ranges::max(resources.gpus) >= 2;
    return spec.kind == BackendKind::Gpu && absent ? "there is no such GPU" : "";
}

std::unique_ptr<Backend> FakeRig::create(const BackendSpec& spec, const Resources& resources) {
    log.push_back("create " + spec.id);
    return std::make_unique<FakeBackend>(*this, Call{.backend = spec.id, .resources = resources});
}

} // namespace framerace::test
