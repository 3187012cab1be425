#pragma once

// What a source file of your own algorithm includes. Each file defines one function:
//
//     void run(const framerace::Call& call);
//
// It is ordinary host code, also in a .cu file, where it may launch any number of kernels and use CUB, Thrust
// or cuBLAS. It need not wait for them, and need not check their launches: Framerace does both.

#include <cstddef>
#include <cstdint>
#include <string_view>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#define FRAMERACE_SHARED __host__ __device__
#else
/// Marks a function in a header of yours that both the CPU and the GPU call.
#define FRAMERACE_SHARED
#endif

#ifdef _OPENMP
#include <omp.h>
#endif

namespace framerace {

/// One call of run(). The memory that it gives is the GPU's in a .cu file and the host's in a .cpp file. Each
/// buffer is aligned to 256 bytes.
class Call {
public:
    /// Generated numbers are one row, and those of a picture have its shape.
    int width = 0;
    int height = 0;
    int channels = 1;      ///< Of the input: 3 for blue, green and red side by side, else 1.
    std::size_t count = 0; ///< The input's pixels or numbers, which is width × height.

    /// std::uint8_t for pixels and float for numbers, in rows without padding. Do not change it.
    template <typename T>
    const T* input() const {
        return static_cast<const T*>(m_input);
    }

    /// It holds rubbish when run() begins, so write all of it.
    template <typename T>
    T* output() const {
        return static_cast<T*>(m_output);
    }

    /// Room for so many elements until run() returns, full of rubbish. Each use gives another buffer. The
    /// buffers are reused from call to call, so only the first call pays for allocating them.
    template <typename T>
    T* scratch(std::size_t elements) const {
        return static_cast<T*>(m_services->scratch(elements, sizeof(T)));
    }

    /// The value of a parameter in algorithm.json. Read it once, outside your loops.
    int integer(const char* id) const { return m_services->integer(id); }
    double real(const char* id) const { return m_services->real(id); }
    bool flag(const char* id) const { return m_services->flag(id); }
    std::string_view choice(const char* id) const { return m_services->choice(id); }

#ifdef __CUDACC__
    /// The stream to launch on.
    cudaStream_t stream() const {
        return static_cast<cudaStream_t>(m_stream);
    }
#endif

    // The rest is between this header and the program.

    class Services {
    public:
        virtual void* scratch(std::size_t elements, std::size_t elementBytes) = 0;
        virtual int integer(const char* id) = 0;
        virtual double real(const char* id) = 0;
        virtual bool flag(const char* id) = 0;
        virtual const char* choice(const char* id) = 0;

    protected:
        ~Services() = default;
    };

    Call(Services& services, const void* input, void* output, void* stream)
        : m_services(&services), m_input(input), m_output(output), m_stream(stream) {}

private:
    Services* m_services;
    const void* m_input;
    void* m_output;
    void* m_stream;
};

/// How many groups of `size` it takes to hold `count`, such as blocks of threads.
FRAMERACE_SHARED constexpr int groupsFor(std::size_t count, int size) {
    return static_cast<int>((count + size - 1) / size);
}

} // namespace framerace

#ifndef FRAMERACE_LOADER

void run(const framerace::Call& call);

#define FRAMERACE_EXPORTED extern "C" __attribute__((visibility("default"), used)) inline

// Each file has a CUDA runtime of its own, so only the file itself can learn that a launch has failed.
static const char* frameraceLastError() {
#ifdef __CUDACC__
    if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess)
        return cudaGetErrorString(status);
#endif
    return nullptr;
}

/// Readies the calling thread, outside any timing. Both functions return why CUDA has failed, or null.
FRAMERACE_EXPORTED const char* frameraceBegin([[maybe_unused]] int threads, [[maybe_unused]] int gpu,
                                              [[maybe_unused]] void (*inEachThread)()) {
#ifdef _OPENMP
    omp_set_num_threads(threads);
#pragma omp parallel
    inEachThread();
#endif
#ifdef __CUDACC__
    cudaGetLastError();
    cudaSetDevice(gpu);
#endif
    return frameraceLastError();
}

FRAMERACE_EXPORTED const char* frameraceRun(const framerace::Call& call) {
    run(call);
    return frameraceLastError();
}

#endif
