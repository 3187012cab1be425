// What the shell offers on Tab. It comes from the parser and the catalog, and loads no driver.

#include "cli/command.h"
#include "engine/bench/figure.h"
#include "engine/bench/plan.h"
#include "engine/custom/folder.h"
#include "engine/data/data_file.h"
#include "engine/media/image_file.h"
#include "engine/model/preset.h"
#include "engine/support/text.h"
#include "engine/tune/search.h"

#include <CLI/App.hpp>

#include <set>

namespace framerace::cli {

namespace {

struct Candidates {
    std::set<std::string> words;
    bool files = false;

    void add(const std::vector<std::string>& more) { words.insert(more.begin(), more.end()); }
    void addIds(const auto& items) {
        for (const auto& item : items)
            words.insert(item.id);
    }
};

/// Where the words so far leave the parser.
class Position {
public:
    Position(const CLI::App& app, const Catalog& catalog) : m_catalog(catalog), m_command(&app) {}

    void advance(const std::string& word) {
        const auto named = [&](const CLI::App* command) { return command->get_name() == word; };
        if (m_awaiting != nullptr) {
            m_awaiting = nullptr;
        } else if (word.starts_with('-')) {
            const CLI::Option* option = m_command->get_option_no_throw(word);
            m_awaiting = option != nullptr && option->get_items_expected_min() > 0 ? option : nullptr;
        } else if (const auto commands = m_command->get_subcommands(named); !commands.empty()) {
            m_command = commands.front();
        } else if (m_operands++ == 0) {
            choose(word);
        }
    }

    Candidates candidates(const std::string& begun) const {
        if (m_awaiting != nullptr)
            return values(*m_awaiting);
        return begun.starts_with('-') ? flags() : operands();
    }

private:
    void choose(const std::string& word) {
        AlgorithmPtr chosen = m_catalog.find(word);
        if (!chosen && custom::isAlgorithmFolder(word))
            chosen = std::make_shared<const Algorithm>(custom::openFolder(word));
        for (const Preset& preset : stockPresets(m_catalog))
            if (preset.id == word)
                chosen = preset.job.algorithm;
        if (chosen)
            m_algorithms = {chosen};
    }

    static bool hasParam(const std::vector<AlgorithmPtr>& algorithms, const std::string& id) {
        return std::ranges::any_of(
            algorithms, [&](const AlgorithmPtr& algorithm) { return algorithm->findParam(id) != nullptr; });
    }

    Candidates flags() const {
        Candidates found;
        for (const CLI::Option* option : m_command->get_options())
            for (const std::string& name : option->get_lnames())
                if (hasParam(m_algorithms, name) || !hasParam(m_catalog.all(), name))
                    found.words.insert("--" + name);
        return found;
    }

    Candidates values(const CLI::Option& option) const {
        const std::string& name = option.get_single_name();
        const std::string type = option.get_type_name();
        Candidates found{.files = type == "FILE" || type == "PATH" || type == "MODEL"};
        if (name == "backend")
            found.words.insert("auto");
        else if (name == "kind" && !hasParam(m_algorithms, name))
            found.addIds(bench::chartKinds);
        else if (type.find('|') != std::string::npos)
            found.add(split(type, '|'));
        for (const AlgorithmPtr& algorithm : m_algorithms) {
            if (name == "backend" || name == "backends" || name == "baseline")
                found.addIds(algorithm->backends);
            else if (name == "sweep")
                for (const std::string& axis : m_command->get_name() == "tune" ? tune::axisNames(*algorithm)
                                                                               : bench::axisNames(*algorithm))
                    found.words.insert(axis + "=");
            else if (algorithm->findParam(name) != nullptr)
                addValues(found, algorithm->param(name));
        }
        return found;
    }

    static void addValues(Candidates& found, const ParamSpec& spec) {
        found.add(spec.choices);
        found.files = found.files || !spec.files.filter.empty();
        if (spec.files.stock)
            found.add(spec.files.stock());
    }

    Candidates operands() const {
        Candidates found;
        for (const CLI::App* command : m_command->get_subcommands({}))
            found.words.insert(command->get_name());
        const auto slots = m_command->get_options(std::mem_fn(&CLI::Option::get_positional));
        if (slots.empty())
            return found;
        const std::string& slot = slots[std::min(m_operands, slots.size() - 1)]->get_single_name();
        if (slot == "algorithm" && m_command->get_name() == "train") {
            found.add(trainableIn(m_catalog));
            return found;
        }
        found.files = true;
        if (slot == "algorithm")
            found.add(m_command->get_name() == "tune" ? tune::tunableIn(m_catalog) : m_catalog.ids());
        if (slot == "algorithm" || slot == "file")
            found.addIds(stockPresets(m_catalog));
        if (slot == "input" || slot == "data") {
            for (const AlgorithmPtr& algorithm : m_algorithms)
                found.add(algorithm->input == InputKind::Table ? dataSamples() : samples());
        }
        return found;
    }

    const Catalog& m_catalog;
    const CLI::App* m_command;
    const CLI::Option* m_awaiting = nullptr; ///< A flag whose value comes next.
    std::size_t m_operands = 0;
    std::vector<AlgorithmPtr> m_algorithms = m_catalog.all(); ///< All of them until one is named.
};

} // namespace

std::string completionsOf(const CLI::App& app, const Catalog& catalog, std::vector<std::string> words) {
    if (words.empty())
        words.emplace_back();
    std::string begun = std::move(words.back());
    words.pop_back();
    if (const std::size_t equals = begun.find('='); begun.starts_with("--") && equals != std::string::npos) {
        words.push_back(begun.substr(0, equals));
        begun.erase(0, equals + 1);
    }
    Position position(app, catalog);
    for (const std::string& word : words)
        position.advance(word);
    const Candidates found = position.candidates(begun);
    std::string lines = found.files ? "files\n" : "words\n";
    for (const std::string& word : found.words)
        if (word.starts_with(begun))
            lines += word + "\n";
    return lines;
}

} // namespace framerace::cli
