#include "cli/own_algorithm.h"

#include "engine/custom/folder.h"
#include "engine/custom/templates.h"
#include "engine/run/runner.h"
#include "engine/support/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <filesystem>

namespace framerace::cli {

namespace {

/// A built-in name wins, so that a folder cannot take the place of what a script means. "./cube" is the
/// folder.
bool namesFolder(const std::string& word, const Catalog& catalog) {
    const AlgorithmPtr known = catalog.find(word);
    return (!known || known->isUsers()) && !looksLikePreset(word) && custom::isAlgorithmFolder(word);
}

bool namesSource(const std::filesystem::path& word) {
    return custom::isSourceName(word.filename()) && !custom::isAlgorithmFolder(word) &&
           custom::isAlgorithmFolder("." / word.parent_path());
}

/// The first word that is neither a flag nor a flag's value.
std::string firstOperand(const CLI::App& command, std::span<const std::string> words) {
    for (std::size_t at = 0; at < words.size(); ++at) {
        const std::string& word = words[at];
        if (!word.starts_with('-'))
            return word;
        if (word.find('=') != std::string::npos || word == "--" || at + 1 == words.size() ||
            (custom::isAlgorithmFolder(words[at + 1]) && word != "-o" && word != "--output"))
            continue;
        // One that is not known yet may be a parameter of the folder.
        const CLI::Option* option = command.get_option_no_throw(word);
        if (option != nullptr ? option->get_items_expected_min() > 0 : !looksLikePreset(words[at + 1]))
            ++at;
    }
    return "";
}

} // namespace

std::unique_ptr<Catalog> catalogOfFolderIn(const std::vector<std::string>& arguments,
                                           const Catalog& builtIn) {
    if (arguments.empty() || (arguments[0] != "run" && arguments[0] != "verify" && arguments[0] != "bench"))
        return nullptr;
    CLI::App probe;
    Action unused;
    addRunCommands(probe, builtIn, unused);
    addBenchCommands(probe, builtIn, unused);
    const std::string word =
        firstOperand(*probe.get_subcommand(arguments[0]), std::span(arguments).subspan(1));
    std::error_code absent;
    const std::optional<std::string> folder =
        namesFolder(word, builtIn)                                                ? word
        : looksLikePreset(word) && std::filesystem::is_regular_file(word, absent) ? folderOfPreset(word)
                                                                                  : std::nullopt;
    if (!folder)
        return nullptr;
    const bool inProcess = std::ranges::count(arguments, "--in-process") > 0;
    return std::make_unique<Catalog>(std::vector{
        custom::openFolder(*folder, inProcess ? custom::Place::ThisProcess : custom::Place::Worker)});
}

void AlgorithmOperand::addTo(CLI::App& command, const Catalog& catalog) {
    command
        .add_option("algorithm", m_word, join(catalog.ids(), ", ") + ", a folder with your own, or a preset")
        ->required();
    command.add_flag("--trust", m_trusted, "Let a preset run the code in the folder that it names");
}

bool AlgorithmOperand::isPreset() const {
    return looksLikePreset(m_word);
}

Preset AlgorithmOperand::resolve(const Catalog& catalog) const {
    if (namesSource(m_word))
        throw InputError(m_word + ": name the folder that holds it; --backend then chooses a file");
    if (!isPreset()) {
        if (namesFolder(m_word, catalog))
            return {.job = defaultJob(catalog.get(custom::idOfFolder(m_word)))};
        if (std::error_code absent; !catalog.find(m_word) && std::filesystem::is_directory(m_word, absent))
            throw InputError(
                fmt::format("{}: this folder has no {}; name an algorithm first, or make one with "
                            "framerace new FOLDER",
                            m_word, custom::manifestName));
        if (custom::isAlgorithmFolder(m_word))
            report(fmt::format("this is the built-in {0}; write ./{0} for the folder", m_word));
        return {.job = defaultJob(catalog.get(m_word))};
    }
    Preset preset = loadPreset(m_word, catalog);
    if (preset.job.algorithm->isUsers() && !m_trusted)
        throw InputError(
            fmt::format("{}: this preset compiles and runs the code in {}, with all your rights; if you "
                        "trust that code, add --trust",
                        m_word, preset.job.algorithm->id));
    return preset;
}

std::vector<custom::FileBuild> compileAndReport(const Job& job, const std::vector<std::string>& backends,
                                                const std::stop_token& stop) {
    if (!custom::isCustom(*job.algorithm))
        return {};
    std::vector<custom::FileBuild> builds = custom::build(job, backends, stop);
    for (const custom::FileBuild& build : builds) {
        if (build.status == custom::BuildStatus::Failed)
            report(fmt::format("{} does not compile:\n{}", build.file, build.log));
        else if (!build.cached && !build.diagnostics.empty())
            report(fmt::format("{} compiles with warnings:\n{}", build.file, build.log));
    }
    return builds;
}

Job readyToRun(Job job, const std::stop_token& stop) {
    if (!custom::isCustom(*job.algorithm))
        return job;
    const bool open = job.backend == "auto" && !namesGpus(job);
    job.backend = chooseBackend(job).id;
    custom::FileBuild build = compileAndReport(job, {job.backend}, stop).at(0);
    if (open && build.status == custom::BuildStatus::NoCompiler && !build.file.ends_with(".cpp")) {
        job.backend = "auto";
        job.backend = backendOf(job, false).id;
        report(fmt::format("auto chose {}: {}", job.backend, build.problem));
        build = compileAndReport(job, {job.backend}, stop).at(0);
    }
    if (build.status == custom::BuildStatus::Failed)
        throw InputError(build.problem);
    return job;
}

void addNewCommand(CLI::App& app, Action& action) {
    struct Wanted {
        std::string folder;
        std::string from = custom::defaultTemplate;
    };
    const auto wanted = std::make_shared<Wanted>();
    CLI::App& command =
        *app.add_subcommand("new", "Start an algorithm of your own, in C++ and CUDA, from a template");
    command.add_option("folder", wanted->folder, "The folder to make")->required();
    command.add_option("--from", wanted->from, fmt::format("The template (default {})", wanted->from))
        ->type_name(join(custom::templateIds(), "|"));
    command.callback([=, &action] {
        action = [=](std::stop_token) {
            custom::createFolder(wanted->folder, wanted->from);
            std::vector<std::string> names;
            for (const auto& [name, contents] : custom::readSources(wanted->folder))
                names.push_back(name);
            const std::string operand =
                shellLine({wanted->folder.find('/') == std::string::npos ? "./" + wanted->folder
                                                                         : asOperand(wanted->folder)});
            print(fmt::format("{0} now holds {1}.\n"
                              "Check the answers:  framerace verify {2}\n"
                              "Race the files:     framerace bench {2}\n"
                              "Work in the window: framerace {2}\n",
                              wanted->folder, join(names, ", "), operand));
            return Fine;
        };
    });
}

} // namespace framerace::cli
