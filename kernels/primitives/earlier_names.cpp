// The factories of version 0.1, which present an Operation as a Primitive.

#include "kernels/primitives/primitives.h"

namespace framerace::primitives {

namespace {

template <typename In, typename Out>
class Adapter final : public Primitive<In, Out> {
public:
    Adapter(Operation<In, Out> operation, const Params& params)
        : m_operation(std::move(operation)), m_params(params) {}

    void prepare(const In& input) override { m_operation.prepare(input, m_params); }
    void upload() override { m_operation.upload(); }
    void compute(const std::stop_token& stop) override { m_operation.compute(stop); }
    void download() override { m_operation.download(); }
    void process(const std::stop_token& stop) override { m_operation.process(stop); }
    Out result() const override { return m_operation.result(); }
    Traffic traffic() const override { return m_operation.traffic(); }

private:
    Operation<In, Out> m_operation;
    Params m_params;
};

template <typename In, typename Out>
std::unique_ptr<Primitive<In, Out>> adapt(Operation<In, Out>&& operation, const Params& params = {}) {
    return std::make_unique<Adapter<In, Out>>(std::move(operation), params);
}

} // namespace

std::unique_ptr<ArrayPrimitive> makeCube(const Execution& execution) {
    return adapt(Cube(execution));
}

std::unique_ptr<ArrayPrimitive> makeReduce(const Execution& execution, Reduction reduction,
                                           ReduceMethod method) {
    return adapt(Reduce(execution), {.reduction = reduction, .method = method});
}

std::unique_ptr<ArrayPrimitive> makeScan(const Execution& execution) {
    return adapt(Scan(execution));
}

std::unique_ptr<Primitive<ImageView, ImageView>> makeEqualize(const Execution& execution) {
    return adapt(Equalize(execution));
}

template <typename Entry>
std::unique_ptr<Primitive<ImageView, IntegralTable<Entry>>> makeIntegral(const Execution& execution,
                                                                         IntegralKind kind) {
    return adapt(Integral<Entry>(execution), {.kind = kind});
}

template std::unique_ptr<Primitive<ImageView, IntegralTable<std::uint32_t>>> makeIntegral(const Execution&,
                                                                                          IntegralKind);
template std::unique_ptr<Primitive<ImageView, IntegralTable<std::uint64_t>>> makeIntegral(const Execution&,
                                                                                          IntegralKind);

} // namespace framerace::primitives
