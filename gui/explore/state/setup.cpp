#include "gui/explore/state/setup.h"

#include "engine/custom/workshop/trial.h"
#include "engine/support/json.h"

#include <QColor>

#include <algorithm>

namespace framerace::ui {
namespace {

bool races(const Algorithm& algorithm, const BackendSpec& backend, GpuState gpu, bool hasOpenCl) {
    if (backend.kind == BackendKind::OpenCl)
        return hasOpenCl;
    if (backend.kind == BackendKind::Gpu)
        return gpu == GpuState::Ready;
    // Rivals take turns, so the slow reference would starve those that a GPU has to beat. A user's may be the
    // only code for the CPU.
    return backend.kind != BackendKind::Reference || gpu != GpuState::Ready || algorithm.isUsers();
}

double fraction(const Json& json, const std::string& key, double fallback) {
    const double value = field(json, key, fallback);
    if (value < 0 || value > 1)
        throw InputError("\"" + key + "\" must be from 0 to 1");
    return value;
}

void applyLookJson(const Json& view, Look& look) {
    if (view.contains("colour")) {
        const QColor colour(QString::fromStdString(field<std::string>(view, "colour", "")));
        if (!colour.isValid())
            throw InputError(R"("colour" must be a colour such as "#00e5a0")");
        look.overlay.colour = colour.rgb() & RGB_MASK;
    }
    look.overlay.opacity = fraction(view, "opacity", look.overlay.opacity);
    look.dimming = fraction(view, "dimming", look.dimming);
    look.boxDimming = fraction(view, "box_dimming", look.boxDimming);
    look.compareMode = field(view, "difference", look.compareMode == CompareMode::Difference)
                           ? CompareMode::Difference
                           : CompareMode::Wipe;
}

} // namespace

LiveSetup toLiveSetup(const Setup& setup, GpuState gpu, bool hasOpenCl) {
    const Algorithm& algorithm = *setup.job.algorithm;
    LiveSetup live{.job = setup.job, .view = setup.view};
    live.job.reading.decoder = Decoder::Auto; // The live view draws every frame, so it decodes on the CPU.
    if (algorithm.input == InputKind::Table)
        live.plane = setup.plane;
    if (live.job.backend == "auto")
        live.job.backend = backendOf(live.job, gpu == GpuState::Ready).id;
    // The fastest kinds go first, so that the verdict need not wait for the reference.
    for (const BackendKind kind : {BackendKind::Gpu, BackendKind::Cpu, BackendKind::Peer, BackendKind::OpenCl,
                                   BackendKind::Reference}) {
        for (const BackendSpec& backend : algorithm.backends) {
            if (setup.race && backend.kind == kind && backend.id != live.job.backend &&
                races(algorithm, backend, gpu, hasOpenCl))
                live.rivals.push_back(backend.id);
        }
    }
    if (setup.race && setup.job.host)
        live.rivals.push_back(homeRival);
    if (setup.comparedVersion) {
        live.comparison = custom::withVersion(live.job, setup.comparedVersion);
        live.comparison->backend = backendOf(*live.comparison, gpu == GpuState::Ready).id;
    } else if (setup.compares()) {
        live.comparison = live.job;
        live.comparison->params = setup.pinned.value_or(live.job.params);
        if (!setup.pinned)
            live.comparison->backend = setup.comparedBackend;
    }
    return live;
}

std::pair<std::string, std::string> sideNames(const LiveSetup& setup) {
    if (!setup.comparison)
        return {};
    if (setup.comparison->algorithm != setup.job.algorithm)
        return {setup.job.backend + " now",
                setup.comparison->backend + " in " + setup.comparison->algorithm->title};
    if (setup.comparison->backend != setup.job.backend)
        return {setup.job.backend, setup.comparison->backend};
    std::string own;
    std::string other;
    for (const auto& [id, value] : setup.job.params.values()) {
        const ParamValue& pinned = setup.comparison->params.at(id);
        if (value == pinned)
            continue;
        const std::string lead = (own.empty() ? "" : ", ") + id + " ";
        own += lead + toText(value);
        other += lead + toText(pinned);
    }
    return own.empty() ? std::pair(setup.job.backend, setup.job.backend) : std::pair(own, other);
}

Json viewToJson(const Setup& setup, const Look& look) {
    Json view{{"race", setup.race},
              {"show", setup.view},
              {"colour", QColor(look.overlay.colour).name().toStdString()},
              {"opacity", look.overlay.opacity},
              {"dimming", look.dimming},
              {"box_dimming", look.boxDimming},
              {"difference", look.compareMode == CompareMode::Difference}};
    if (setup.plane != Plane())
        view["map_features"] = {setup.plane.x + 1, setup.plane.y + 1};
    if (setup.pinned)
        view["compare_params"] =
            toJson(Job{.algorithm = setup.job.algorithm, .params = *setup.pinned})["params"];
    else if (!setup.comparedBackend.empty())
        view["compare_backend"] = setup.comparedBackend;
    return view;
}

void applyViewJson(const Json& view, Setup& setup, Look& look) {
    if (view.is_null())
        return;
    requireKnownKeys(view,
                     {"race", "show", "colour", "opacity", "dimming", "box_dimming", "difference",
                      "compare_params", "compare_backend", "map_features"},
                     "view");
    const Algorithm& algorithm = *setup.job.algorithm;
    setup.race = field(view, "race", setup.race);
    setup.view = field(view, "show", setup.view);
    if (!setup.view.empty() && std::ranges::count(algorithm.views, setup.view, &ViewSpec::id) == 0)
        throw InputError(algorithm.id + " has no view \"" + setup.view + "\"");
    if (view.contains("compare_params"))
        setup.pinned = jobFromJson({{"params", view["compare_params"]}}, setup.job.algorithm).params;
    else if (view.contains("compare_backend"))
        setup.comparedBackend = algorithm.backend(field<std::string>(view, "compare_backend", "")).id;
    const auto features = field(view, "map_features", std::vector{0, 0});
    if (features.size() != 2 || std::ranges::min(features) < 0)
        throw InputError(R"("map_features" must be two feature numbers, such as [1, 3])");
    setup.plane = {features[0] - 1, features[1] - 1};
    applyLookJson(view, look);
}

} // namespace framerace::ui
