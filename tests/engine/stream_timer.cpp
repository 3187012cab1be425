// stream_timer ALGORITHM IMAGE [FRAMES [GPUS]]
// The rate of the streaming engine without decoding: feeds it 1080p BGR frames that are already in memory,
// each the image moved by a few pixels. Also shows whether memory grows.

#include "engine/run/open_input.h"
#include "engine/run/pipeline.h"
#include "engine/support/host.h"
#include "engine/support/text.h"
#include "kernels/cuda/devices.h"
#include "tests/support/catalog.h"

#include <fmt/core.h>

#include <unistd.h>

#include <fstream>

using namespace framerace;

namespace {

constexpr Size fullHd{1920, 1080};
constexpr int distinctFrames = 16;

class DecodedFrames : public Source {
public:
    DecodedFrames(const std::string& image, Job job, HostMemory memory, std::int64_t count) : m_count(count) {
        job.framing.size = Size{fullHd.width + distinctFrames, fullHd.height};
        const Image wide = makeInput(readFirstFrame(image), job).frame.picture();
        for (int shift = 0; shift < distinctFrames; ++shift)
            m_pictures.push_back(
                Image::copyOf(wide.view().crop({shift, 0, fullHd.width, fullHd.height}), memory));
    }

    SourceInfo info() const override { return {.kind = SourceKind::Video, .frames = m_count}; }
    std::optional<Frame> read(std::stop_token /*stop*/) override {
        if (m_next == m_count)
            return std::nullopt;
        const std::int64_t index = m_next++;
        return Frame{m_pictures[index % distinctFrames], index};
    }
    void seek(std::int64_t index, std::stop_token /*stop*/) override { m_next = index; }

private:
    std::vector<Image> m_pictures;
    std::int64_t m_count;
    std::int64_t m_next = 0;
};

struct Gauge {
    Clock::time_point time = Clock::now();
    std::size_t deviceAllocations = cuda::memoryUse().allocations;
    double residentMiB = 0;

    Gauge() {
        double pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        residentMiB = pages * ::getpagesize() / (1 << 20);
    }
};

void measure(const std::vector<std::string>& arguments) {
    Job job = test::jobOf(arguments[0]);
    const int frames = arguments.size() > 2 ? toNumber<int>(arguments[2]).value_or(0) : 10000;
    if (arguments.size() > 3)
        job.resources.gpus = parseGpuSet(arguments[3]);
    const int warmUp = std::max(frames / 10, distinctFrames);
    Pipeline pipeline(job);
    const bool onGpu = chooseBackend(job).kind == BackendKind::Gpu;
    DecodedFrames source(arguments[1], job, onGpu ? HostMemory::Pinned : HostMemory::Pageable,
                         warmUp + frames);

    Gauge first;
    const auto take = [&](const Result& result) {
        const std::int64_t done = result.input.frame.index + 1;
        if (done == warmUp)
            first = Gauge();
        if (done < warmUp + frames)
            return;
        const Gauge last;
        fmt::print(
            "{} on {}: {} frames at {:.0f} frames/s, {} in the last; resident memory {:.1f} to {:.1f} MiB; "
            "{} device allocations\n",
            job.algorithm->id, result.backend, frames,
            1000 * frames / millisecondsBetween(first.time, last.time), summarise(result.output),
            first.residentMiB, last.residentMiB, last.deviceAllocations - first.deviceAllocations);
    };
    pipeline.run(source, {take});
}

} // namespace

int main(int argc, char** argv) {
    try {
        if (argc < 3)
            throw InputError("usage: stream_timer ALGORITHM IMAGE [FRAMES [GPUS]]");
        configureProcess();
        measure({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
