#include "engine/custom/workshop/macro_search.h"

#include "engine/custom/compile.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <QRegularExpression>

namespace framerace::custom {

namespace {

void sortIfNumbers(std::vector<std::string>& values) {
    if (std::ranges::all_of(values,
                            [](const std::string& value) { return toNumber<double>(value).has_value(); }))
        std::ranges::sort(values, {}, [](const std::string& value) { return toNumber<double>(value); });
}

/// Returns each combination's FileBuild::key.
std::vector<std::string> compileCombinations(MacroSearch& search,
                                             const std::function<void(const MacroSearch&)>& progressed,
                                             const std::stop_token& stop) {
    constexpr std::size_t mostAtOnce = 32; // build() holds them back to one compiler for each of its cores.
    std::vector<std::string> keys(search.combinations.size());
    std::mutex mutex;
    runSideBySide(keys.size(), mostAtOnce, [&](std::size_t index) {
        Combination& combination = search.combinations[index];
        const FileBuild built = build(search.jobFor(combination), {search.job.backend}, stop).at(0);
        const std::scoped_lock lock(mutex);
        keys[index] = built.key;
        if (built.status != BuildStatus::Built)
            combination.trial = {.outcome = Outcome::DoesNotCompile, .reason = built.problem};
        ++search.compiled;
        progressed(search);
    });
    return keys;
}

} // namespace

const Combination* MacroSearch::best() const {
    const Combination* fastest = nullptr;
    for (const Combination& combination : combinations)
        if (combination.trial.outcome == Outcome::Timed &&
            (fastest == nullptr || combination.trial.milliseconds < fastest->trial.milliseconds))
            fastest = &combination;
    return fastest;
}

Job MacroSearch::jobFor(const Combination& combination) const {
    Job tuned = job;
    for (std::size_t index = 0; index < macros.size(); ++index)
        tuned.params.set(macros[index].name, combination.values[index]);
    return tuned;
}

std::string MacroSearch::describe(const Combination& combination) const {
    std::vector<std::string> parts(macros.size());
    for (std::size_t index = 0; index < macros.size(); ++index)
        parts[index] = macros[index].name + ' ' + combination.values[index];
    return join(parts, ", ");
}

std::vector<Macro> macrosOf(const Job& job) {
    return macrosUsedBy(*projectOf(job.algorithm->sources), fileOfBackend(*job.algorithm, job.backend));
}

MacroSearch planSearch(const Job& job) {
    check(job);
    MacroSearch search{.job = job, .macros = macrosOf(job), .combinations = {{}}};
    if (search.macros.empty())
        throw InputError(fmt::format(
            R"({} uses no macro that {} lists for tuning, as in "tuning": {{"BLOCK": [8, 16, 32]}}.)",
            fileOfBackend(*job.algorithm, job.backend), manifestName));
    for (Macro& macro : search.macros) {
        if (search.combinations.size() * macro.values.size() > MacroSearch::mostCombinations)
            throw InputError(fmt::format("The macros have more than {} combinations. List fewer values.",
                                         MacroSearch::mostCombinations));
        sortIfNumbers(macro.values);
        search.current +=
            search.combinations.size() *
            (std::ranges::find(macro.values, job.params.choice(macro.name)) - macro.values.begin());
        std::vector<Combination> longer;
        for (const std::string& value : macro.values)
            for (const Combination& shorter : search.combinations)
                longer.emplace_back(shorter).values.push_back(value);
        search.combinations = std::move(longer);
    }
    return search;
}

MacroSearch runSearch(MacroSearch search, const Input& input,
                      const std::function<void(const MacroSearch&)>& progressed,
                      const std::stop_token& stop) {
    const Output expected = referenceOutput(search.job, input, stop);
    const std::vector<std::string> keys = compileCombinations(search, progressed, stop);
    std::map<std::string, Trial> tried; // Timing the same code twice would only crown the noise.
    for (std::size_t index = 0; index < keys.size(); ++index) {
        Combination& combination = search.combinations[index];
        if (combination.trial.outcome != Outcome::Pending)
            continue;
        if (!tried.contains(keys[index]))
            tried[keys[index]] = runTrial(search.jobFor(combination), input, expected, stop);
        combination.trial = tried[keys[index]];
        progressed(search);
    }
    return search;
}

std::string withDefaults(const std::string& manifest, const std::map<std::string, std::string>& values) {
    static const QRegularExpression tuning(R"("tuning"\s*:)");
    static const QRegularExpression item(R"("(?:[^"\\]|\\.)*"|[^\s,"]+)");
    QString text = QString::fromLatin1(manifest.data(), std::ssize(manifest)); // Keeps every byte.
    for (const Macro& macro : parseManifest(manifest).tuning) {
        if (!values.contains(macro.name))
            continue;
        const auto place = std::ranges::find(macro.values, values.at(macro.name)) - macro.values.begin();
        if (place == 0)
            continue;
        const QRegularExpressionMatch list =
            QRegularExpression('"' + QString::fromStdString(macro.name) +
                               R"("\s*:\s*\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\])")
                .match(text, text.indexOf(tuning));
        QList<QRegularExpressionMatch> items;
        for (const QRegularExpressionMatch& found : item.globalMatch(list.captured(1)))
            items += found;
        if (items.size() != std::ssize(macro.values) || place == items.size())
            throw InputError(
                fmt::format("The list of {} in {} cannot be rewritten. Move {} to its front yourself.",
                            macro.name, manifestName, values.at(macro.name)));
        for (auto at = place; at >= 0; --at)
            text.replace(list.capturedStart(1) + items[at].capturedStart(), items[at].capturedLength(),
                         items[at == 0 ? place : at - 1].captured());
    }
    return text.toLatin1().toStdString();
}

} // namespace framerace::custom
