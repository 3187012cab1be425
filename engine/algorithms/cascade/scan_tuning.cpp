#include "engine/algorithms/cascade/scan_tuning.h"

#include "engine/algorithms/tuning/one_by_one.h"

namespace framerace {

namespace {

/// Scans once, at the lowest minimum of neighbours, and drops objects for the higher ones. That is exact:
/// grouping removes an object of three or more neighbours only for one with more of them, which outlasts it.
/// A minimum of 0 asks for the candidates and not for objects, so it has a scan of its own.
class SharedScan final : public OneByOne {
public:
    SharedScan(std::unique_ptr<Backend> backend, bool (*groupsLast)(const Params&))
        : OneByOne(std::move(backend)), m_groupsLast(groupsLast) {}

    Params commonPart(Params params) const override {
        if (m_groupsLast(params))
            params.set("min-neighbors", std::min(minimumOf(params), 1));
        return params;
    }

    void run(const Operand& operand, std::span<const Params> settings, const Control& control,
             const Take& take) override {
        const Params& lowest = *std::ranges::min_element(settings, {}, minimumOf);
        const auto [output, ms] = answer(operand, lowest, control);
        for (std::size_t index = 0; index < settings.size(); ++index) {
            Detections found = std::get<Detections>(output);
            if (const int minimum = minimumOf(settings[index]); minimum > minimumOf(lowest))
                std::erase_if(found.items, [&](const Detection& item) { return item.neighbours <= minimum; });
            take(index, std::move(found), ms);
        }
    }

private:
    static int minimumOf(const Params& params) { return params.integer("min-neighbors"); }

    bool (*m_groupsLast)(const Params&);
};

} // namespace

Tuning scanTuning(const std::vector<ParamSweep>& sweeps, bool (*groupsLast)(const Params&)) {
    return {.sweeps = [sweeps](const Params&) { return sweeps; },
            .createBatch =
                [groupsLast](const BackendSpec& spec, const Resources& resources) {
                    return std::make_unique<SharedScan>(spec.create(resources), groupsLast);
                }};
}

} // namespace framerace
