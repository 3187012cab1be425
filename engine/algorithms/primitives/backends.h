#pragma once

// The two kinds of Backend that all primitives are made of.

#include "engine/model/backend.h"
#include "engine/support/opencv.h"
#include "kernels/core/error.h"
#include "kernels/primitives/primitives.h"

namespace framerace {

/// Runs one of the library's primitives.
template <typename Primitive>
class PrimitiveBackend final : public Delegating<Backend> {
public:
    using Answer = decltype(std::declval<Primitive>().result());
    using Describe = std::function<Output(const Answer&, const Operand&, const Params&)>;

    /// `typed` gives the library's form of the parameters, or is null if there are none.
    PrimitiveBackend(const Execution& execution, primitives::Params (*typed)(const Params&),
                     Describe describe)
        : m_primitive(execution), m_typed(typed), m_describe(std::move(describe)) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_params = params;
        m_operand = operand;
        const primitives::Params typed = m_typed != nullptr ? m_typed(params) : primitives::Params();
        if constexpr (std::is_same_v<Answer, primitives::Floats>)
            m_primitive.prepare(operand.data.array().numbers.view().values(), typed);
        else
            m_primitive.prepare(operand.image, typed);
        delegateTo(&m_primitive);
    }

    Output output() const override { return m_describe(m_primitive.result(), m_operand, m_params); }

private:
    Primitive m_primitive;
    primitives::Params (*m_typed)(const Params&);
    Describe m_describe;
    Params m_params;
    Operand m_operand;
};

/// A few calls of OpenCV, with matrices that it can reuse.
class OpenCvBackend final : public Backend {
public:
    using Matrices = std::array<cv::Mat, 4>;
    struct Calls {
        std::function<void(const Operand&, const Params&, Matrices&)> call;
        std::function<Output(const Matrices&, const Operand&, const Params&)> output;
    };

    static BackendSpec spec(const Calls& calls) {
        return {"opencv", BackendKind::Peer, [calls](const Resources& resources) {
                    return std::make_unique<OpenCvBackend>(calls, resources.threads);
                }};
    }

    OpenCvBackend(Calls calls, int threads) : m_calls(std::move(calls)), m_threads(threads) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_operand = operand;
        m_params = params;
    }

    void compute(std::stop_token stop) override {
        throwIfStopped(stop);
        configureOpenCv(m_threads);
        withOpenCv([&] { m_calls.call(m_operand, m_params, m_matrices); });
    }

    Output output() const override { return m_calls.output(m_matrices, m_operand, m_params); }

private:
    Calls m_calls;
    int m_threads;
    Operand m_operand;
    Params m_params;
    Matrices m_matrices;
};

} // namespace framerace
