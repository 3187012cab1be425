// The picture primitives on the CPU.

#include "kernels/core/memory.h"
#include "kernels/cuda/devices.h"
#include "kernels/primitives/equalize.h"
#include "kernels/primitives/gray.h"
#include "kernels/primitives/integral.h"
#include "kernels/primitives/pictures_gpu.h"
#include "kernels/primitives/pictures_serial.h"

#include <limits>
#include <vector>

namespace framerace::primitives {

namespace {

template <typename T>
void resize(std::vector<T>& values, std::size_t count) {
    if (count > values.capacity())
        requireMemory(count * sizeof(T), "the values computed from the picture");
    values.resize(count);
}

template <typename Out>
class HostPicturePrimitive : public Implementation<ImageView, Out> {
public:
    explicit HostPicturePrimitive(const Execution& execution)
        : m_serial(execution.target == Target::Serial), m_pool(execution.threads) {}

    void prepare(const ImageView& image) final {
        validate(image);
        resize(m_gray, image.channels > 1 ? image.size().area() : 0);
        reserve(image.size());
        m_image = image;
    }

protected:
    virtual void reserve(Size image) = 0;

    ImageView gray(const std::stop_token& stop) {
        if (m_image.channels == 1)
            return m_image;
        if (m_serial)
            serial::toGray(m_image, m_gray.data(), stop);
        else
            toGray(m_image, m_gray.data(), m_image.width, m_pool, stop);
        return packed(m_gray.data());
    }

    ImageView packed(const std::uint8_t* pixels) const {
        return {pixels, m_image.width, m_image.height, 1, static_cast<std::size_t>(m_image.width)};
    }

    bool m_serial;
    ThreadPool m_pool;
    ImageView m_image;

private:
    std::vector<std::uint8_t> m_gray;
};

class HostEqualize final : public HostPicturePrimitive<ImageView> {
public:
    using HostPicturePrimitive::HostPicturePrimitive;

    void compute(std::stop_token stop) override {
        if (m_serial)
            serial::equalize(gray(stop), m_output.data(), stop);
        else
            equalize(gray(stop), m_output.data(), m_image.width, m_pool, stop);
    }

    ImageView result() const override { return packed(m_output.data()); }

private:
    void reserve(Size image) override { resize(m_output, image.area()); }

    std::vector<std::uint8_t> m_output;
};

template <typename Entry>
class HostIntegral final : public HostPicturePrimitive<IntegralTable<Entry>> {
public:
    HostIntegral(const Execution& execution, IntegralKind kind)
        : HostPicturePrimitive<IntegralTable<Entry>>(execution), m_kind(kind) {}

    void compute(std::stop_token stop) override {
        const ImageView gray = this->gray(stop);
        if (this->m_serial) {
            serial::integral(gray, m_kind, m_table.data(), integralPitch(gray.width), stop);
        } else if (m_kind == IntegralKind::Upright) {
            integral(gray, m_table.data(), this->m_pool, stop);
        } else if (m_kind == IntegralKind::Squared) {
            squareIntegral(gray, m_table.data(), this->m_pool, stop);
        } else {
            integral(gray, m_upright.data(), this->m_pool, stop);
            tiltedIntegral(m_upright.data(), gray.size(), m_table.data(), stop);
        }
    }

    IntegralTable<Entry> result() const override { return tableOf(m_table.data(), this->m_image.size()); }

private:
    void reserve(Size image) override {
        resize(m_table, integralEntries(image));
        resize(m_upright, m_kind == IntegralKind::Tilted && !this->m_serial ? m_table.size() : 0);
    }

    IntegralKind m_kind;
    std::vector<Entry> m_table;
    std::vector<Entry> m_upright;
};

std::unique_ptr<Implementation<ImageView, ImageView>> implementEqualize(const Execution& execution,
                                                                        const Params& /*params*/) {
    if (execution.target == Target::Cuda) {
        cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
        return makeGpuEqualize(execution.gpus.front());
#endif
    }
    return std::make_unique<HostEqualize>(execution);
}

template <typename Entry>
std::unique_ptr<Implementation<ImageView, IntegralTable<Entry>>> implementIntegral(const Execution& execution,
                                                                                   const Params& params) {
    if (execution.target == Target::Cuda) {
        cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
        return makeGpuIntegral<Entry>(execution.gpus.front(), params.kind);
#endif
    }
    return std::make_unique<HostIntegral<Entry>>(execution, params.kind);
}

} // namespace

Equalize::Equalize(const Execution& execution) : Operation(execution, implementEqualize) {}

template <typename Entry>
Integral<Entry>::Integral(const Execution& execution)
    : Operation<ImageView, IntegralTable<Entry>>(execution, implementIntegral<Entry>) {}

template class Integral<std::uint32_t>;
template class Integral<std::uint64_t>;

bool fitsIn32Bits(Size image, IntegralKind kind) {
    const std::int64_t largestTerm = kind == IntegralKind::Squared ? 255 * 255 : 255;
    return image.area() <= std::numeric_limits<std::uint32_t>::max() / largestTerm;
}

} // namespace framerace::primitives
