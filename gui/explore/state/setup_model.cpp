#include "gui/explore/state/setup_model.h"

#include "engine/custom/workshop/trial.h"

#include <QUndoStack>

#include <algorithm>

namespace framerace::ui {
namespace {

constexpr int undoLimit = 500;

bool takesDataSets(const Algorithm& algorithm) {
    return algorithm.input == InputKind::Table;
}

/// Values that the user has chosen stay.
void suitSample(Params& params, const Algorithm& algorithm, const std::string& input) {
    for (const auto& [id, value] : algorithm.sampleParams)
        if (input == algorithm.sample && params.at(id) == algorithm.param(id).defaultValue)
            params.set(id, value);
}

} // namespace

class SetupModel::Step : public QUndoCommand {
public:
    using State = std::pair<AlgorithmPtr, Params>;

    Step(SetupModel& model, State after, bool continuing)
        : m_model(model),
          m_before(model.job().algorithm, model.job().params),
          m_after(std::move(after)),
          m_continuing(continuing) {}

    int id() const override { return 0; }
    void undo() override { go(m_before); }
    void redo() override { go(m_after); }

    bool mergeWith(const QUndoCommand* command) override {
        const auto* next = static_cast<const Step*>(command);
        if (next->m_continuing)
            m_after = next->m_after;
        return next->m_continuing;
    }

private:
    /// A user's algorithm may have been saved since.
    void go(const State& state) {
        Job job{state.first, state.second};
        if (const AlgorithmPtr latest = m_model.catalog().find(job.algorithm->id);
            latest && custom::isCustom(*latest))
            job = custom::withVersion(job, latest);
        m_model.apply(job.algorithm, job.params);
    }

    SetupModel& m_model;
    State m_before;
    State m_after;
    bool m_continuing;
};

SetupModel::SetupModel(const Catalog& catalog)
    : m_catalog(catalog), m_setup{.job = defaultJob(catalog.all().at(0))}, m_history(new QUndoStack(this)) {
    m_history->setUndoLimit(undoLimit);
}

bool SetupModel::hasPicture() const {
    return !takesDataSets(algorithm()) && job().input != generatedInput;
}

void SetupModel::setAlgorithm(const std::string& id) {
    const AlgorithmPtr chosen = m_catalog.get(id);
    if (chosen == job().algorithm)
        return;
    const auto last = m_lastParams.find(chosen);
    const Algorithm& next = *chosen;
    Params params = last == m_lastParams.end() ? next.defaults() : last->second;
    if (takesDataSets(next)) {
        const Job source = takesDataSets(algorithm()) ? job() : m_parked.value_or(defaultJob(chosen));
        for (const std::string& shared : next.dataParams)
            if (source.params.values().contains(shared))
                params.set(shared, source.params.at(shared));
        if (last == m_lastParams.end())
            suitSample(params, next, source.input);
    }
    push(chosen, params);
}

void SetupModel::takeDataSets(bool dataSets) {
    if (takesDataSets(algorithm()) == dataSets)
        return;
    const std::vector<AlgorithmPtr> all = m_catalog.all();
    const auto first =
        std::ranges::find(all, dataSets, [](const AlgorithmPtr& other) { return takesDataSets(*other); });
    if (first != all.end())
        setAlgorithm((m_parked ? m_parked->algorithm : *first)->id);
}

void SetupModel::resetDataParams(const std::string& input) {
    Params params = job().params;
    for (const std::string& id : algorithm().dataParams)
        if (const ParamSpec& spec = algorithm().param(id); spec.type() != ParamType::File)
            params.set(id, spec.defaultValue);
    suitSample(params, algorithm(), input);
    push(job().algorithm, params);
}

void SetupModel::setParam(const std::string& id, const ParamValue& value, bool continuing) {
    Params params = job().params;
    params.set(id, value);
    if (const ParamSpec& spec = algorithm().param(id); value != spec.defaultValue)
        for (const std::string& replaced : spec.replaces)
            params.set(replaced, algorithm().param(replaced).defaultValue);
    push(job().algorithm, params, continuing);
}

void SetupModel::resetParams() {
    push(job().algorithm, algorithm().defaults());
}

void SetupModel::revise(const AlgorithmPtr& version) {
    m_lastParams.erase(job().algorithm);
    edit([&](Setup& setup) {
        if (setup.pinned)
            setup.pinned = custom::withVersion({setup.job.algorithm, *setup.pinned}, version).params;
        if (version->findBackend(setup.comparedBackend) == nullptr)
            setup.comparedBackend.clear();
        if (setup.comparedVersion && !custom::areComparable(*setup.comparedVersion, *version))
            setup.comparedVersion.reset();
        fitInput(setup, version);
        setup.job = custom::withVersion(setup.job, version);
    });
}

void SetupModel::load(const Setup& setup) {
    {
        const QSignalBlocker untilComplete(this);
        push(setup.job.algorithm, setup.job.params);
    }
    const std::shared_ptr<Host> host = job().host;
    m_setup = setup;
    m_setup.job.host = host;
    Q_EMIT changed();
}

void SetupModel::setInput(const std::string& input) {
    if (input != job().input)
        setInput(input, {.mirror = job().framing.mirror});
}

void SetupModel::setInput(const std::string& input, const Framing& framing) {
    edit([&](Setup& setup) {
        setup.plane = {};
        if (std::exchange(setup.job.input, input) != input)
            setup.job.reading = {.decoder = setup.job.reading.decoder};
        setup.job.framing = framing;
    });
}

void SetupModel::setReading(const Reading& reading) {
    edit([&](Setup& setup) { setup.job.reading = reading; });
}

void SetupModel::setRegion(const std::optional<Box>& region) {
    edit([&](Setup& setup) { setup.job.framing.region = region; });
}

void SetupModel::setMirror(bool mirror, int pictureWidth) {
    edit([&](Setup& setup) {
        Framing& framing = setup.job.framing;
        if (framing.region && framing.mirror != mirror)
            framing.region->x = std::max(0, pictureWidth - framing.region->x - framing.region->width);
        framing.mirror = mirror;
    });
}

void SetupModel::setMaxSide(int side, Size decoded) {
    edit([&](Setup& setup) {
        Framing& framing = setup.job.framing;
        const Size before = framing.sizeFor(decoded);
        framing.size.reset();
        framing.fit = Fit::Resize;
        framing.maxSide = side;
        if (!framing.region || before.empty())
            return;
        const double across = 1.0 * framing.sizeFor(decoded).width / before.width;
        const double down = 1.0 * framing.sizeFor(decoded).height / before.height;
        const Box box = *framing.region;
        framing.region = {static_cast<int>(box.x * across), static_cast<int>(box.y * down),
                          std::max(qRound(box.width * across), 1), std::max(qRound(box.height * down), 1)};
    });
}

void SetupModel::setSteadying(Steadying steadying) {
    edit([&](Setup& setup) { setup.job.steadying = steadying; });
}

void SetupModel::setBackend(const std::string& backend) {
    edit([&](Setup& setup) { setup.job.backend = backend; });
}

void SetupModel::setResources(const Resources& resources) {
    edit([&](Setup& setup) { setup.job.resources = resources; });
}

void SetupModel::setHost(const std::shared_ptr<Host>& host, const std::string& backend,
                         const Resources& resources) {
    edit([&](Setup& setup) {
        setup.job.host = host;
        setup.job.backend = algorithm().findBackend(backend) != nullptr ? backend : "auto";
        setup.job.resources = resources;
        // The other machine may lack the device.
        if (!setup.comparedBackend.empty() && hasPhases(algorithm().backend(setup.comparedBackend).kind))
            setup.comparedBackend.clear();
    });
}

void SetupModel::setRace(bool race) {
    edit([&](Setup& setup) { setup.race = race; });
}

void SetupModel::setView(const std::string& view) {
    edit([&](Setup& setup) { setup.view = view; });
}

void SetupModel::compareWithBackend(const std::string& backend) {
    edit([&](Setup& setup) {
        setup.comparedBackend = backend;
        setup.comparedVersion.reset();
        setup.pinned.reset();
    });
}

void SetupModel::pinParams() {
    edit([](Setup& setup) {
        setup.comparedBackend.clear();
        setup.comparedVersion.reset();
        setup.pinned = setup.job.params;
    });
}

void SetupModel::compareWithVersion(const AlgorithmPtr& version) {
    edit([&](Setup& setup) {
        setup.comparedBackend.clear();
        setup.comparedVersion = version;
        setup.pinned.reset();
    });
}

void SetupModel::setPlane(Plane plane) {
    edit([&](Setup& setup) { setup.plane = plane; });
}

void SetupModel::setLook(const Look& look) {
    if (std::exchange(m_look, look) != look)
        Q_EMIT lookChanged();
}

void SetupModel::push(const AlgorithmPtr& algorithm, const Params& params, bool continuing) {
    if (algorithm != job().algorithm || params != job().params)
        m_history->push(new Step(*this, {algorithm, params}, continuing));
}

void SetupModel::apply(const AlgorithmPtr& algorithm, const Params& params) {
    edit([&](Setup& setup) {
        if (algorithm != setup.job.algorithm) {
            const Algorithm& next = *algorithm;
            m_lastParams[setup.job.algorithm] = setup.job.params;
            fitInput(setup, algorithm);
            if (next.findBackend(setup.job.backend) == nullptr)
                setup.job.backend = "auto";
            if (next.findBackend(setup.comparedBackend) == nullptr)
                setup.comparedBackend.clear();
            setup.job.steadying = {};
            setup.view.clear();
            setup.comparedVersion.reset();
            setup.pinned.reset();
        }
        setup.job.algorithm = algorithm;
        setup.job.params = params;
    });
}

void SetupModel::fitInput(Setup& setup, const AlgorithmPtr& next) {
    Job source = setup.job;
    if (takesDataSets(algorithm()) != takesDataSets(*next))
        source = std::exchange(m_parked, setup.job).value_or(defaultJob(next));
    // A sample stands for "whatever shows the algorithm well", but a picture that the user chose stays.
    const bool unfit = source.input == generatedInput && next->input == InputKind::Picture;
    if (unfit || source.input == source.algorithm->sample)
        source.input = next->sample;
    setup.job.input = source.input;
    setup.job.framing = source.input == generatedInput ? Framing() : source.framing;
}

void SetupModel::edit(const std::function<void(Setup&)>& change) {
    Setup next = m_setup;
    change(next);
    if (next == m_setup)
        return;
    m_setup = std::move(next);
    Q_EMIT changed();
}

} // namespace framerace::ui
