#pragma once

#include "engine/model/tuning.h"

namespace framerace {

/// Runs the settings of a batch in turn, and shares nothing between them.
class OneByOne : public BatchBackend {
public:
    explicit OneByOne(std::unique_ptr<Backend> backend) : m_backend(std::move(backend)) {}

    void run(const Operand& operand, std::span<const Params> settings, const Control& control,
             const Take& take) override;

protected:
    /// The answer to one setting, and its milliseconds.
    std::pair<Output, double> answer(const Operand& operand, const Params& params, const Control& control);

private:
    std::unique_ptr<Backend> m_backend;
};

} // namespace framerace
