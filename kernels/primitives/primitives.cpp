#include "kernels/primitives/primitives.h"

#include "kernels/primitives/implementation.h"

namespace framerace::primitives {

void validate(const Params& params) {
    if (params.reduction != Reduction::Sum && params.reduction != Reduction::Min)
        throw InputError("the reduction must be Sum or Min");
    if (params.method != ReduceMethod::Cub && params.method != ReduceMethod::Tree)
        throw InputError("the method of a reduction must be Cub or Tree");
    if (params.kind < IntegralKind::Upright || params.kind > IntegralKind::Tilted)
        throw InputError("the kind of an integral image must be Upright, Squared or Tilted");
}

template <typename In, typename Out>
Operation<In, Out>::Operation(const Execution& execution, Factory factory)
    : Facade<Implementation<In, Out>>(factory(execution, {})), m_execution(execution), m_factory(factory) {}

template <typename In, typename Out>
void Operation<In, Out>::prepare(const In& input, const Params& params) {
    this->setPrepared(false);
    if (params != m_params) {
        validate(params);
        this->setImplementation(m_factory(m_execution, params));
        m_params = params;
    }
    this->implementation()->prepare(input);
    this->setPrepared(true);
}

template <typename In, typename Out>
Out Operation<In, Out>::result() const {
    return this->implementation()->result();
}

template class Operation<Floats, Floats>;
template class Operation<ImageView, ImageView>;
template class Operation<ImageView, IntegralTable<std::uint32_t>>;
template class Operation<ImageView, IntegralTable<std::uint64_t>>;

} // namespace framerace::primitives
