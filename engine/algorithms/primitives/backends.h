#pragma once

// The two kinds of Backend that all primitives are made of.

#include "engine/algorithms/opencv_peer.h"
#include "engine/core/backend.h"
#include "kernels/core/error.h"
#include "kernels/primitives/primitives.h"

namespace framerace {

/// Runs a Primitive, which is made anew when the parameters change.
template <typename In, typename Out>
class PrimitiveBackend final : public Backend {
public:
    struct Recipe {
        std::function<std::unique_ptr<primitives::Primitive<In, Out>>(const Execution&, const Params&)> make;
        std::function<In(const Operand&)> input;
        std::function<Output(const Out&, const Operand&, const Params&)> output;
    };

    PrimitiveBackend(Recipe recipe, Execution execution)
        : m_recipe(std::move(recipe)), m_execution(std::move(execution)) {}

    void prepare(const Operand& operand, const Params& params) override {
        if (!m_primitive || params != m_params) {
            m_primitive.reset();
            m_primitive = m_recipe.make(m_execution, params);
        }
        m_params = params;
        m_operand = operand;
        m_primitive->prepare(m_recipe.input(operand));
    }
    void upload() override { m_primitive->upload(); }
    void compute(std::stop_token stop) override { m_primitive->compute(stop); }
    void download() override { m_primitive->download(); }
    void process(std::stop_token stop) override { m_primitive->process(stop); }
    Output output() const override { return m_recipe.output(m_primitive->result(), m_operand, m_params); }
    Traffic traffic() const override { return m_primitive->traffic(); }

private:
    Recipe m_recipe;
    Execution m_execution;
    Params m_params;
    Operand m_operand;
    std::unique_ptr<primitives::Primitive<In, Out>> m_primitive;
};

/// A few calls of OpenCV, with matrices that it can reuse.
class OpenCvBackend final : public Backend {
public:
    using Matrices = std::array<cv::Mat, 4>;
    struct Recipe {
        std::function<void(const Operand&, const Params&, Matrices&)> call;
        std::function<Output(const Matrices&, const Operand&, const Params&)> output;
    };

    static BackendSpec spec(const Recipe& recipe) {
        return {"opencv", BackendKind::Peer, [recipe](const Resources& resources) {
                    return std::make_unique<OpenCvBackend>(recipe, resources.threads);
                }};
    }

    OpenCvBackend(Recipe recipe, int threads) : m_recipe(std::move(recipe)), m_threads(threads) {}

    void prepare(const Operand& operand, const Params& params) override {
        m_operand = operand;
        m_params = params;
    }

    void compute(std::stop_token stop) override {
        throwIfStopped(stop);
        configureOpenCv(m_threads);
        try {
            m_recipe.call(m_operand, m_params, m_matrices);
        } catch (const cv::Exception& error) {
            throw UnavailableError("OpenCV failed: " + error.err);
        }
    }

    Output output() const override { return m_recipe.output(m_matrices, m_operand, m_params); }

private:
    Recipe m_recipe;
    int m_threads;
    Operand m_operand;
    Params m_params;
    Matrices m_matrices;
};

} // namespace framerace
