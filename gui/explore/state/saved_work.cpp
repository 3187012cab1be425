#include "gui/explore/state/saved_work.h"

#include "engine/support/json.h"
#include "gui/explore/state/setup_model.h"
#include "gui/explore/truth/truth_model.h"
#include "gui/settings.h"
#include "gui/widgets.h"
#include "gui/workshop/kernel_folders.h"

#include <QFileInfo>
#include <QUndoStack>

namespace framerace::ui {
namespace {

const QString workKey = "explore/work";

/// The path in full, so that it holds from any folder; empty for what cannot simply be opened again.
std::string lastingInput(const std::string& input) {
    const QFileInfo file(qs(input));
    if (isSampleName(input) || input == generatedInput)
        return input;
    const bool lasts =
        (file.isFile() || file.isDir()) && !input.starts_with("/dev/") && !input.starts_with("/proc/");
    return lasts ? file.absoluteFilePath().toStdString() : "";
}

/// How one data set was read says nothing about the next.
Params withoutDataParams(Params params, const Algorithm& algorithm) {
    if (algorithm.input == InputKind::Table)
        for (const std::string& id : algorithm.dataParams)
            params.set(id, algorithm.param(id).defaultValue);
    return params;
}

Job onItsSample(const Job& job) {
    Job moved = defaultJob(job.algorithm);
    moved.params = withoutDataParams(job.params, *job.algorithm);
    moved.backend = job.backend;
    moved.resources = job.resources;
    moved.steadying.merge = job.steadying.merge;
    return moved;
}

/// A user's folder may have changed while the window was closed.
void dropWhatWasEditedAway(Json& work, const AlgorithmPtr& algorithm) {
    const auto isValid = [&](const Json& part) {
        try {
            jobFromJson(part, algorithm);
            return true;
        } catch (const InputError&) {
            return false;
        }
    };
    Json& job = work["job"];
    const Json params = field(job, "params", Json::object());
    for (const auto& [id, value] : params.items())
        if (!isValid({{"params", {{id, value}}}}))
            job["params"].erase(id);
    if (!isValid({{"backend", job["backend"]}}))
        job.erase("backend");
    if (const Json view = field(work, "view", Json());
        !isValid({{"backend", field(view, "compare_backend", Json())},
                  {"params", field(view, "compare_params", Json())}}))
        work.erase("view");
}

} // namespace

QVariantMap savedWork(const SetupModel& model, const TruthModel& truth) {
    Job job = model.job();
    job.input = lastingInput(job.input);
    Json work{{"job", toJson(job.input.empty() ? onItsSample(job) : job)},
              {"view", viewToJson(model.setup(), model.look())},
              {"others", Json::array()}};
    for (const auto& [algorithm, params] : model.lastParams())
        if (algorithm != job.algorithm && !algorithm->isUsers())
            work["others"].push_back(toJson(Job{algorithm, withoutDataParams(params, *algorithm)}));
    if (truth.applies() && !truth.path().isEmpty())
        work["truth"] = {{"path", truth.path().toStdString()},
                         {"label", truth.truth()->label},
                         {"overlap", truth.truth()->overlap}};
    return {{workKey, qs(dumpJson(work))}};
}

QString restoreWork(const Settings& settings, SetupModel& model, TruthModel& truth, KernelFolders& kernels,
                    bool withInput) {
    const std::string text = settings.value(workKey).toString().toStdString();
    if (text.empty())
        return {};
    try {
        Json work = parseJson(text);
        if (const auto id = field<std::string>(field(work, "job", Json()), "algorithm", "");
            id.starts_with('/')) {
            kernels.reopen(id);
            dropWhatWasEditedAway(work, model.catalog().get(id));
        }
        Setup setup{.job = jobFromJson(field(work, "job", Json()), model.catalog())};
        Look look = model.look();
        applyViewJson(field(work, "view", Json()), setup, look);
        if (!withInput && setup.job.input != setup.job.algorithm->sample)
            setup = {.job = onItsSample(setup.job), .race = setup.race};
        model.load(setup);
        model.setLook(look);
        model.history()->clear();
        for (const Json& other : field(work, "others", Json::array())) {
            const Job job = jobFromJson(other, model.catalog());
            model.setLastParams(job.algorithm, job.params);
        }
        if (const Json boxes = field(work, "truth", Json()); withInput && !boxes.is_null())
            truth.load(qs(field<std::string>(boxes, "path", "")), field<std::string>(boxes, "label", ""),
                       std::clamp(field(boxes, "overlap", defaultOverlap), 0.01, 1.0));
        return {};
    } catch (const InputError& error) {
        return "The last set-up could not be restored: " + explained(error);
    }
}

} // namespace framerace::ui
