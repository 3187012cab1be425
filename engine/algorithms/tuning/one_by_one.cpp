#include "engine/algorithms/tuning/one_by_one.h"

#include "engine/support/clock.h"

namespace framerace {

void OneByOne::run(const Operand& operand, std::span<const Params> settings, const Control& control,
                   const Take& take) {
    for (std::size_t index = 0; index < settings.size(); ++index) {
        const auto [output, ms] = answer(operand, settings[index], control);
        take(index, output, ms);
    }
}

std::pair<Output, double> OneByOne::answer(const Operand& operand, const Params& params,
                                           const Control& control) {
    const auto start = Clock::now();
    m_backend->prepare(operand, params, control);
    const auto prepared = Clock::now();
    m_backend->process(control.stop);
    const auto processed = Clock::now();
    Output output = m_backend->output();
    return {std::move(output), operand.data ? millisecondsBetween(start, Clock::now())
                                            : millisecondsBetween(prepared, processed)};
}

} // namespace framerace
