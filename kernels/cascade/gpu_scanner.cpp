// One host thread drives every GPU of the set: it starts them all, then collects from each in turn.

#include "kernels/cascade/gpu_worker.h"
#include "kernels/cascade/scanner.h"
#include "kernels/core/error.h"

namespace framerace::cascade {

namespace {

class CudaScanner final : public Scanner {
public:
    explicit CudaScanner(const std::vector<int>& gpus) {
        cuda::requireDevices(gpus);
        for (const int device : gpus) {
            const cuda::DeviceGuard guard(device);
            m_workers.emplace_back(device);
        }
    }

    int batchGrowth() const override { return 4; }

    void setPlan(const Plan& plan) override {
        const int count = static_cast<int>(m_workers.size());
        const std::vector<int> owners = assignSweeps(plan, count);
        for (int index = 0; index < count; ++index) {
            const cuda::DeviceGuard guard(m_workers[index].device());
            m_workers[index].setPlan(plan, owners, index);
        }
    }

    void setImage(const ImageView& image) override {
        m_traffic.uploaded = 0;
        forEachWorker([&](GpuWorker& worker) {
            worker.setImage(image);
            m_traffic.uploaded += image.rowBytes() * image.height;
        });
    }

    void startUpload() override {
        forEachWorker([](GpuWorker& worker) { worker.upload(); });
    }

    void finishUpload() override {
        forEachWorker([](GpuWorker& worker) { worker.wait(); });
    }

    void begin(const std::stop_token& stop) override {
        m_traffic.downloaded = 0;
        forEachWorker([&](GpuWorker& worker) {
            throwIfStopped(stop);
            worker.begin();
        });
    }

    void scan(int batch, Findings& found, const std::stop_token& stop) override {
        forEachWorker([&](GpuWorker& worker) { worker.scan(batch); });
        forEachWorker([&](GpuWorker& worker) {
            for (wait(worker, stop); !worker.takeFindings(found); wait(worker, stop))
                worker.scan(batch);
            m_traffic.downloaded += worker.reportedBytes();
        });
    }

    Traffic traffic() const override { return m_traffic; }

private:
    /// After an exception, no GPU is still busy or reads the caller's image.
    template <typename Action>
    void forEachWorker(const Action& action) {
        try {
            for (GpuWorker& worker : m_workers) {
                if (worker.hasWork()) {
                    const cuda::DeviceGuard guard(worker.device());
                    action(worker);
                }
            }
        } catch (...) {
            for (const GpuWorker& worker : m_workers)
                worker.abandon();
            throw;
        }
    }

    static void wait(const GpuWorker& worker, const std::stop_token& stop) {
        if (!stop.stop_possible())
            return worker.wait();
        // This spins, as CUDA's own waiting does. On a busy CPU, yielding would cost milliseconds.
        while (!worker.isIdle())
            throwIfStopped(stop);
    }

    std::vector<GpuWorker> m_workers;
    Traffic m_traffic;
};

} // namespace

std::unique_ptr<Scanner> makeCudaScanner(const std::vector<int>& gpus) {
    return std::make_unique<CudaScanner>(gpus);
}

} // namespace framerace::cascade
