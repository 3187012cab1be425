#pragma once

// The launches of k-NN. Every pointer is one that the current device can use.

#include "kernels/knn/gpu_layout.h"

#include <cuda_runtime_api.h>

namespace framerace::knn::gpu {

/// Lets the filters use their shared memory on the current device.
void configureFilter();

/// Fills the tile's halves, and its bytes if it has them.
void packReferences(const Tile& tile, cudaStream_t stream);
/// Fills the chunk's rows for one of the tensor filters. In a batch, halves come first, since they reset its
/// states.
void packQueries(const Tile& tile, const Chunk& chunk, Filter precision, cudaStream_t stream);

/// Lists the references of a stage that may be nearer than a query's k-th neighbour.
void filter(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage, cudaStream_t stream);
/// Measures the candidates, or all of a first stage, keeps the nearest and tightens the filter.
void refine(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage, const Answer& answer,
            cudaStream_t stream);

/// The single path. `tickets` has a 0 for each query, before and after. If the chunk has bytes, they take the
/// place of halves, and `*tooCoarse` is set if that was a loss.
void scan(const Plan& plan, const Tile& tile, const Chunk& chunk, unsigned* tickets, int* tooCoarse,
          const Answer& answer, cudaStream_t stream);

/// Merges another GPU's neighbours, laid out like `chunk.best`, into it.
void merge(const Plan& plan, const Chunk& chunk, const Key* incoming, const Answer& answer,
           cudaStream_t stream);

} // namespace framerace::knn::gpu
