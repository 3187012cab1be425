#include "kernels/primitives/arrays.h"

#include "kernels/core/matrix.h"
#include "kernels/cuda/devices.h"

#include <fmt/format.h>

namespace framerace::primitives {

namespace {

class HostArrayPrimitive final : public ArrayImplementation {
public:
    HostArrayPrimitive(const Execution& execution, ArrayWork work)
        : m_work(std::move(work)), m_serial(execution.target == Target::Serial), m_pool(execution.threads) {}

    void prepare(const Floats& input) override {
        validate(input);
        const int count = m_work.shape == ArrayWork::Shape::Reduction ? 1 : static_cast<int>(input.size());
        if (m_output.columns() != count) {
            m_output = {};
            m_output = Matrix<float>(1, count);
        }
        m_input = input;
    }

    void compute(std::stop_token stop) override {
        if (m_serial)
            m_work.serial(m_input, m_output.data(), stop);
        else
            m_work.cpu(m_input, m_output.data(), m_pool, stop);
    }

    Floats result() const override { return m_output.view().values(); }

private:
    ArrayWork m_work;
    bool m_serial;
    ThreadPool m_pool;
    Floats m_input;
    Matrix<float> m_output;
};

} // namespace

void validate(Floats input) {
    constexpr std::size_t longest = std::size_t{1} << 30;
    if (input.empty() || input.size() > longest)
        throw InputError(fmt::format("an array must hold 1 to {} numbers, not {}", longest, input.size()));
}

std::unique_ptr<ArrayImplementation> makeArrayPrimitive(const Execution& execution, ArrayWork work) {
    if (execution.target != Target::Cuda)
        return std::make_unique<HostArrayPrimitive>(execution, std::move(work));
    cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
    return makeGpuArrayPrimitive(execution.gpus, std::move(work));
#else
    return nullptr;
#endif
}

} // namespace framerace::primitives
