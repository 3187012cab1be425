// The man page, written from the parser and the catalog so that it cannot fall behind them.

#include "cli/command.h"
#include "engine/support/text.h"

#include <CLI/App.hpp>
#include <fmt/format.h>

#include <set>

namespace framerace::cli {

namespace {

constexpr auto heading = R"(.SH NAME
framerace \- race the CPU against the GPU on vision and learning algorithms
)";

constexpr auto description = R"(.SH DESCRIPTION
Without a command,
.B framerace
opens its window, on an image, video, folder, data set, preset or result file if one is named.
No command needs a display.
Results go to standard output, messages and progress to standard error.
)";

constexpr auto closing = R"(.SH EXIT STATUS
.TP
.B 0
Fine.
.TP
.B 1
Back ends disagree, or a comparison found a regression.
.TP
.B 2
Bad usage or input.
.TP
.B 3
A back end, device, camera, display or the video module is unavailable, memory ran out, a link was lost, or your own kernel crashed.
.TP
.B 130
Interrupted.
.TP
.B 141
The reader of standard output has gone.
.SH ENVIRONMENT
.TP
.B FRAMERACE_GPU_MEMORY_MB
Caps the device memory that the algorithms take, for sharing a GPU.
.SH SEE ALSO
.B framerace list
names the presets, samples and stock cascades.
The manual is in
.I share/doc/framerace
under the installation's prefix.
)";

/// Plain text as roff. Characters past ASCII are left to man, which is told that they are UTF-8.
std::string escaped(const std::string& text) {
    std::string roff;
    for (const char letter : text) {
        if ((letter == '.' || letter == '\'') && (roff.empty() || roff.back() == '\n'))
            roff += "\\&";
        if (letter == '-')
            roff += "\\-";
        else if (letter == '\\')
            roff += "\\e";
        else
            roff += letter;
    }
    return roff;
}

std::string entry(const std::string& term, const std::string& value, const std::string& text) {
    return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", escaped(term),
                       value.empty() ? "" : " \\fI" + escaped(value) + "\\fR", escaped(text));
}

std::string nameOf(const CLI::App& command) {
    return (command.get_parent() == nullptr ? "" : "framerace ") + command.get_name();
}

std::string usageOf(const CLI::App& command) {
    std::string usage = fmt::format("\\fB{}\\fR [\\fIoptions\\fR]", escaped(nameOf(command)));
    for (const CLI::Option* operand : command.get_options(std::mem_fn(&CLI::Option::get_positional))) {
        const std::string name = fmt::format("\\fI{}\\fR{}", escaped(operand->get_name()),
                                             operand->get_items_expected_max() > 1 ? "..." : "");
        usage += operand->get_required() ? " " + name : " [" + name + "]";
    }
    return usage + "\n";
}

std::string describe(const CLI::Option& option) {
    const bool operand = option.get_positional();
    return entry(option.get_name(operand, !operand),
                 !operand && option.get_items_expected_min() > 0 ? option.get_type_name() : "",
                 option.get_description());
}

/// By their titles. One command may have only a part of a group.
using OptionGroups = std::map<std::string, std::vector<const CLI::Option*>>;

/// Titled groups of options recur in several commands, so their options go into `groups` and only their
/// titles stay here. The algorithms' parameters have a section of their own.
std::string describe(const CLI::App& command, OptionGroups& groups) {
    std::string text =
        fmt::format(".SS {}\n{}.\n", escaped(nameOf(command)), escaped(command.get_description()));
    std::set<std::string> own;
    for (const CLI::Option* option : command.get_options()) {
        const std::string& group = option->get_group();
        if (option == command.get_help_ptr() || group.starts_with(parameterGroup))
            continue;
        if (group == command.get_help_ptr()->get_group()) {
            text += describe(*option);
            continue;
        }
        own.insert("\\fB" + escaped(group) + "\\fR");
        if (std::ranges::none_of(groups[group], [&](const CLI::Option* listed) {
                return listed->get_name() == option->get_name();
            }))
            groups[group].push_back(option);
    }
    const std::vector titles(own.begin(), own.end());
    return titles.empty() ? text : text + ".PP\nAlso the options under " + join(titles, ", ") + ".\n";
}

std::string describe(const Algorithm& algorithm) {
    std::string text =
        fmt::format(".SS {}\n{}\nBack ends: {}.\n", escaped(algorithm.id + ": " + algorithm.title),
                    escaped(algorithm.summary), escaped(joinIds(algorithm.backends)));
    for (const ParamSpec& spec : algorithm.params)
        text += entry("--" + spec.id, typeName(spec),
                      spec.type() == ParamType::Flag
                          ? spec.help
                          : fmt::format("{} Default: {}.", spec.help, spec.show(spec.defaultValue)));
    return text;
}

} // namespace

std::string manPageOf(const CLI::App& app, const Catalog& catalog) {
    std::string page = fmt::format(".\\\" -*- coding: utf-8 -*-\n.TH FRAMERACE 1 \"\" \"{}\"\n.nh\n.ad l\n{}",
                                   app.version(), heading);
    page += ".SH SYNOPSIS\n" + usageOf(app);
    for (const CLI::App* command : app.get_subcommands({}))
        page += ".br\n" + usageOf(*command);
    page += description;
    page += ".SH COMMANDS\n";
    OptionGroups groups;
    for (const CLI::App* command : app.get_subcommands({}))
        page += describe(*command, groups);
    page += ".SH OPTIONS\n";
    for (const auto& [title, options] : groups) {
        page += ".SS " + escaped(title) + "\n";
        for (const CLI::Option* option : options)
            page += describe(*option);
    }
    page += ".SH ALGORITHMS\nA command that takes an algorithm also takes its parameters.\n";
    for (const AlgorithmPtr& algorithm : catalog.all())
        page += describe(*algorithm);
    return page + closing;
}

} // namespace framerace::cli
