#include "kernels/primitives/pictures_gpu.h"

#include "kernels/core/error.h"
#include "kernels/primitives/gpu.h"

namespace framerace::primitives {

namespace {

/// Turns a picture into an array of Element.
template <typename Element, typename Out>
class GpuPicturePrimitive : public Implementation<ImageView, Out> {
public:
    explicit GpuPicturePrimitive(int gpu) : m_gpu(gpu), m_stream((cuda::DeviceGuard(gpu), cuda::Stream())) {}

    void prepare(const ImageView& image) final {
        validate(image, Target::Cuda);
        const cuda::DeviceGuard guard(m_gpu);
        m_uploaded.reserve(image.rowBytes() * image.height);
        m_gray.reserve(image.channels > 1 ? image.size().area() : 0);
        const std::size_t count = reserve(image.size());
        m_output.reserve(count);
        m_downloaded.reserve(count);
        m_image = image;
        m_count = count;
    }

    void upload() final {
        complete([&] { enqueueUpload(); });
    }

    void compute(std::stop_token stop) final {
        throwIfStopped(stop);
        complete([&] { enqueueKernels(); });
    }

    void download() final {
        complete([&] { enqueueDownload(); });
    }

    void process(std::stop_token stop) final {
        throwIfStopped(stop);
        complete([&] {
            enqueueUpload();
            enqueueKernels();
            enqueueDownload();
        });
    }

    Traffic traffic() const final { return {m_image.rowBytes() * m_image.height, m_count * sizeof(Element)}; }

protected:
    /// Makes room for what the kernels need besides their output, and returns the length of that.
    virtual std::size_t reserve(Size image) = 0;
    virtual void enqueue(const ImageView& gray, Element* output, cudaStream_t stream) = 0;

    const Element* downloaded() const { return m_downloaded.data(); }
    Size size() const { return m_image.size(); }

private:
    /// Waits after a failure too, since the stream may still be reading the caller's picture.
    void complete(const std::function<void()>& work) {
        const cuda::DeviceGuard guard(m_gpu);
        try {
            work();
        } catch (...) {
            cudaStreamSynchronize(m_stream.get());
            throw;
        }
        m_stream.synchronize();
    }

    void enqueueUpload() { cuda::uploadAsync(m_uploaded.data(), m_image, m_stream); }
    void enqueueDownload() { cuda::copyAsync(m_downloaded.data(), m_output.data(), m_count, m_stream); }

    void enqueueKernels() {
        ImageView view{m_uploaded.data(), m_image.width, m_image.height, m_image.channels,
                       m_image.rowBytes()};
        if (view.channels > 1) {
            enqueueGray(view, m_gray.data(), view.width, m_stream.get());
            view = {m_gray.data(), view.width, view.height, 1, static_cast<std::size_t>(view.width)};
        }
        enqueue(view, m_output.data(), m_stream.get());
    }

    int m_gpu;
    cuda::Stream m_stream;
    ImageView m_image;
    std::size_t m_count = 0;
    cuda::DeviceBuffer<std::uint8_t> m_uploaded;
    cuda::DeviceBuffer<std::uint8_t> m_gray;
    cuda::DeviceBuffer<Element> m_output;
    cuda::PinnedBuffer<Element> m_downloaded;
};

class GpuEqualize final : public GpuPicturePrimitive<std::uint8_t, ImageView> {
public:
    using GpuPicturePrimitive::GpuPicturePrimitive;

    ImageView result() const override {
        return {downloaded(), size().width, size().height, 1, static_cast<std::size_t>(size().width)};
    }

private:
    std::size_t reserve(Size image) override {
        m_histogram.reserve(grayLevels);
        return image.area();
    }

    void enqueue(const ImageView& gray, std::uint8_t* output, cudaStream_t stream) override {
        enqueueEqualize(gray, output, gray.width, m_histogram.data(), stream);
    }

    cuda::DeviceBuffer<std::uint32_t> m_histogram;
};

template <typename Entry>
class GpuTable final : public GpuPicturePrimitive<Entry, IntegralTable<Entry>> {
public:
    GpuTable(int gpu, IntegralKind kind)
        : GpuPicturePrimitive<Entry, IntegralTable<Entry>>(gpu), m_kind(kind) {}

    IntegralTable<Entry> result() const override { return tableOf(this->downloaded(), this->size()); }

private:
    std::size_t reserve(Size image) override {
        m_integral.reserve(image);
        m_upright.reserve(m_kind == IntegralKind::Tilted ? integralEntries(image) : 0);
        return integralEntries(image);
    }

    void enqueue(const ImageView& gray, Entry* output, cudaStream_t stream) override {
        const std::size_t pitch = integralPitch(gray.width);
        if (m_kind == IntegralKind::Upright) {
            m_integral.enqueueSums(gray, output, pitch, stream);
        } else if (m_kind == IntegralKind::Squared) {
            m_integral.enqueueSquares(gray, output, pitch, stream);
        } else {
            m_integral.enqueueSums(gray, m_upright.data(), pitch, stream);
            // The padding of the rows is downloaded with them.
            cuda::check(cudaMemset2DAsync(output + gray.width, pitch * sizeof(Entry), 0,
                                          (pitch - gray.width) * sizeof(Entry), gray.height + 1, stream),
                        "clearing an integral image");
            GpuIntegral::enqueueTilted(m_upright.data(), gray.size(), output, pitch, stream);
        }
    }

    IntegralKind m_kind;
    GpuIntegral m_integral;
    cuda::DeviceBuffer<Entry> m_upright;
};

} // namespace

std::unique_ptr<Implementation<ImageView, ImageView>> makeGpuEqualize(int gpu) {
    return std::make_unique<GpuEqualize>(gpu);
}

template <typename Entry>
std::unique_ptr<Implementation<ImageView, IntegralTable<Entry>>> makeGpuIntegral(int gpu, IntegralKind kind) {
    return std::make_unique<GpuTable<Entry>>(gpu, kind);
}

template std::unique_ptr<Implementation<ImageView, IntegralTable<std::uint32_t>>>
makeGpuIntegral(int, IntegralKind);
template std::unique_ptr<Implementation<ImageView, IntegralTable<std::uint64_t>>>
makeGpuIntegral(int, IntegralKind);

} // namespace framerace::primitives
