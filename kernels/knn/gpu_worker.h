#pragma once

#include "kernels/cuda/runtime.h"
#include "kernels/knn/gpu_kernels.h"
#include "kernels/knn/index.h"

namespace framerace::knn::gpu {

/// One entry of the GPU set, with its share of the references. Each function selects the device itself.
class Worker {
public:
    explicit Worker(int device);

    int device() const { return m_device; }
    /// Frees the references and the working memory.
    void release();
    /// Takes rows from `firstRow` on of all references. They stay on the device if they are a single tile,
    /// and only then may they be kept as bytes too.
    void setReferences(MatrixView<float> share, int firstRow, int tileRows, const Scaling& scaling,
                       bool withBytes, const std::stop_token& stop);
    /// A copy that this worker's kernels can read, in pinned host memory unless `onDevice`.
    std::shared_ptr<std::uint8_t> keep(std::span<const int> values, bool onDevice);
    /// What one pass over the references uploads.
    std::size_t streamedBytes() const;

    void prepare(const Plan& plan);
    /// Device memory for the answer, if the plan has a single span.
    int* answerMemory() const { return at<int>(m_layout.answer); }

    // These only enqueue their work, or its last part.
    void upload(MatrixView<float> span, const std::stop_token& stop);
    /// Searches for the uploaded queries.
    void search(const Answer& answer, const std::stop_token& stop);
    /// Merges the neighbours that `other` has finished finding into this worker's.
    void absorb(const Worker& other, const Answer& answer);
    void download(int* to, std::size_t words);

    void synchronize() const;
    /// Waits for what an exception left queued, which may use the caller's memory.
    void drain() const noexcept { cudaStreamSynchronize(m_stream.get()); }

private:
    Worker(int device, const cuda::DeviceGuard&);

    template <typename T>
    T* at(std::size_t offset) const {
        return reinterpret_cast<T*>(m_work.data() + offset);
    }
    bool streams() const { return m_orders.size() > 1; }
    bool usesBytes() const;
    Tile tileAt(int index) const;
    void copyInPieces(float* target, MatrixView<float> rows, const std::stop_token& stop);
    void load(int index, bool forFilter, const std::stop_token& stop);
    Chunk chunkAt(int first, int count, bool fresh) const;
    void searchInStages(const Tile& tile, const Chunk& chunk, const Answer& answer,
                        const std::stop_token& stop);
    void pace(double work, const std::stop_token& stop);

    int m_device;
    cuda::Stream m_stream;

    MatrixView<float> m_share;
    int m_firstRow = 0;
    int m_tileRows = 0;
    Bound m_bound;
    ByteBound m_byteBound;
    std::vector<std::vector<int>> m_orders; ///< One for each tile.
    struct TileMemory {
        cuda::DeviceBuffer<float> values, terms, centre, byteCentre, worstByteError;
        cuda::DeviceBuffer<int> order, byteTerms;
        cuda::DeviceBuffer<uint4> halves, bytes;
    } m_tile;

    Plan m_plan;
    Layout m_layout;
    cuda::DeviceBuffer<std::uint8_t> m_work;
    cuda::DeviceBuffer<unsigned> m_tickets;
    /// The single path learns only afterwards that bytes were too coarse. It then keeps to halves for these
    /// references.
    cuda::PinnedBuffer<int> m_tooCoarseToSift;
    int m_queries = 0;       ///< In the uploaded span.
    double m_queuedWork = 0; ///< Since the last wait.
};

} // namespace framerace::knn::gpu
