#pragma once

// Tensor-core instructions and asynchronous copies, with stand-ins for Turing, which lacks some of them. All
// 32 lanes of a warp call the matrix functions together. Below, g is lane / 4 and t is lane % 4.

#include <cstdint>

namespace framerace::cuda {

__device__ __forceinline__ unsigned sharedAddress(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts copying 16 aligned bytes from global to shared memory.
__device__ __forceinline__ void copy16(void* shared, const void* global) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(shared)), "l"(global));
#else
    *static_cast<uint4*>(shared) = *static_cast<const uint4*>(global);
#endif
}

/// Ends this thread's current group of copies.
__device__ __forceinline__ void commitCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;");
#endif
}

/// Waits until at most `Pending` of this thread's groups are under way. Other threads need a barrier too.
template <int Pending>
__device__ __forceinline__ void awaitCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

/// Loads four 8x8 matrices of 16-bit values from shared memory. Lane l names row l % 8 of matrix l / 8, and
/// receives columns 2t and 2t + 1 of row g of each.
__device__ __forceinline__ void loadMatrices(std::uint32_t (&to)[4], const void* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(sharedAddress(row))
                 : "memory");
}

/// C (16x8, float) += A (16x16, half) times the transpose of B (8x16, half).
/// a[0..3] hold columns 2t and 2t + 1 of rows g and g + 8, then the same 8 columns further on.
/// b0 holds columns 2t and 2t + 1 of row g, and b1 the same 8 columns further on.
/// c[0..3] are columns 2t and 2t + 1 of row g, then of row g + 8.
__device__ __forceinline__ void multiplyHalves(float (&c)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                                               std::uint32_t b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int part = 0; part < 2; ++part)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(a[2 * part]), "r"(a[2 * part + 1]), "r"(part == 0 ? b0 : b1));
#endif
}

/// C (16x8, int) += A (16x32, signed bytes) times the transpose of B (8x32, signed bytes). The operands lie
/// as for multiplyHalves(), with two bytes in the place of each half.
__device__ __forceinline__ void multiplyBytes(int (&c)[4], const std::uint32_t (&a)[4], std::uint32_t b0,
                                              std::uint32_t b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int part = 0; part < 4; ++part)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(c[part % 2 * 2]), "+r"(c[part % 2 * 2 + 1])
            : "r"(a[part]), "r"(part < 2 ? b0 : b1));
#endif
}

} // namespace framerace::cuda
