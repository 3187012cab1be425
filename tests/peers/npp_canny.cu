// Times NPP's Gaussian filter and Canny on a binary PGM, as `framerace bench` times its own compute phase:
// data resident on the device, host clock around the calls and a synchronise, median after a warm-up.
// NPP's edges are not OpenCV's, so only the time can be compared. It needs the full CUDA Toolkit:
//
//   nvcc -O2 -o npp_canny tests/peers/npp_canny.cu -lnppif -lnppc
//   ./npp_canny picture.pgm [LOW HIGH]

#include <cuda_runtime.h>
#include <nppi_filtering_functions.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int warmUps = 5;
constexpr int repetitions = 41;

void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
}

void check(NppStatus status) {
    if (status < NPP_SUCCESS)
        throw std::runtime_error("NPP failed with status " + std::to_string(status));
}

struct Picture {
    NppiSize size{};
    std::vector<Npp8u> pixels;
};

Picture readPgm(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot open " + path);
    const auto number = [&] {
        while ((file >> std::ws).peek() == '#')
            file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
        int value = 0;
        file >> value;
        return value;
    };
    std::string magic;
    file >> magic;
    Picture picture{{number(), number()}, {}};
    if (magic != "P5" || number() != 255 || picture.size.width <= 0 || picture.size.height <= 0)
        throw std::runtime_error(path + " is not a binary 8-bit PGM");
    file.get();
    picture.pixels.resize(static_cast<std::size_t>(picture.size.width) * picture.size.height);
    if (!file.read(reinterpret_cast<char*>(picture.pixels.data()), picture.pixels.size()))
        throw std::runtime_error(path + " is cut short");
    return picture;
}

std::shared_ptr<Npp8u> allocate(std::size_t bytes) {
    Npp8u* block = nullptr;
    check(cudaMalloc(&block, std::max<std::size_t>(bytes, 1)));
    return {block, cudaFree};
}

NppStreamContext makeContext(const cudaDeviceProp& device) {
    NppStreamContext context{};
    check(cudaStreamCreateWithFlags(&context.hStream, cudaStreamNonBlocking));
    context.nStreamFlags = cudaStreamNonBlocking;
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

template <typename Work>
double medianMilliseconds(const Work& work) {
    std::vector<double> samples;
    for (int i = -warmUps; i < repetitions; ++i) {
        const auto start = std::chrono::steady_clock::now();
        work();
        if (i >= 0)
            samples.push_back(
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(samples.begin(), samples.end());
    return samples[repetitions / 2];
}

void timeNpp(const Picture& picture, Npp16s low, Npp16s high) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, 0));
    const NppStreamContext context = makeContext(device);
    const NppiSize size = picture.size;
    const std::size_t bytes = picture.pixels.size();
    int scratchBytes = 0;
    check(nppiFilterCannyBorderGetBufferSize(size, &scratchBytes));
    const auto input = allocate(bytes);
    const auto blurred = allocate(bytes);
    const auto edges = allocate(bytes);
    const auto scratch = allocate(scratchBytes);
    check(
        cudaMemcpyAsync(input.get(), picture.pixels.data(), bytes, cudaMemcpyHostToDevice, context.hStream));

    const std::pair<int, NppiMaskSize> filters[] = {
        {3, NPP_MASK_SIZE_3_X_3}, {5, NPP_MASK_SIZE_5_X_5}, {7, NPP_MASK_SIZE_7_X_7}};
    for (const auto& filter : filters) {
        const double milliseconds = medianMilliseconds([&] {
            check(nppiFilterGaussBorder_8u_C1R_Ctx(input.get(), size.width, size, {0, 0}, blurred.get(),
                                                   size.width, size, filter.second, NPP_BORDER_REPLICATE,
                                                   context));
            check(nppiFilterCannyBorder_8u_C1R_Ctx(
                blurred.get(), size.width, size, {0, 0}, edges.get(), size.width, size, NPP_FILTER_SOBEL,
                NPP_MASK_SIZE_3_X_3, low, high, nppiNormL2, NPP_BORDER_REPLICATE, scratch.get(), context));
            check(cudaStreamSynchronize(context.hStream));
        });
        std::vector<Npp8u> mask(bytes);
        check(cudaMemcpy(mask.data(), edges.get(), bytes, cudaMemcpyDeviceToHost));
        std::printf("NPP on %s, %dx%d, filter size %d: %.4f ms resident, %td edge pixels\n", device.name,
                    size.width, size.height, filter.first, milliseconds,
                    std::count(mask.begin(), mask.end(), 255));
    }
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 2 && argc != 4) {
        std::fprintf(stderr, "usage: %s PICTURE.pgm [LOW HIGH]\n", argv[0]);
        return 2;
    }
    try {
        timeNpp(readPgm(argv[1]), argc == 4 ? std::stoi(argv[2]) : 30, argc == 4 ? std::stoi(argv[3]) : 90);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
