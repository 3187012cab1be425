#include "cli/command.h"
#include "engine/run/remote.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace framerace::cli {

namespace {

/// A flag as --help lists it. Algorithms that share its name may mean different things by it.
struct FlagHelp {
    FlagHelp(const std::string& id, const Catalog& catalog) {
        std::vector<std::string> owners;
        std::vector<std::string> helps;
        for (const AlgorithmPtr& algorithm : catalog.all()) {
            const ParamSpec* spec = algorithm->findParam(id);
            if (spec == nullptr)
                continue;
            type = owners.empty() || type == typeName(*spec) ? typeName(*spec) : "VALUE";
            owners.push_back(algorithm->shortId());
            // The form of a list's items is not plain from its label.
            helps.push_back(spec->repeatable                  ? spec->help
                            : spec->type() == ParamType::Flag ? spec->label
                                                              : fmt::format("{} (default {})", spec->label,
                                                                            spec->show(spec->defaultValue)));
        }
        group = parameterGroup + join(owners, ", ");
        if (std::ranges::count(helps, helps.front()) == std::ssize(helps))
            helps.resize(1);
        for (std::size_t index = 0; index < helps.size() && helps.size() > 1; ++index)
            helps[index].insert(0, owners[index] + ": ");
        help = join(helps, "\n");
    }

    std::string type;
    std::string help;
    std::string group;
};

Box parseRegion(const std::string& text) {
    std::vector<int> numbers;
    for (const std::string& part : split(text, ','))
        numbers.push_back(toNumber<int>(part).value_or(-1));
    if (numbers.size() != 4 || std::ranges::min(numbers) < 0)
        throw InputError(fmt::format("region must be X,Y,WIDTH,HEIGHT, not '{}'", text));
    return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

/// Returns false if `id` is not one of the flags common to all algorithms.
bool applyCommon(Job& job, const std::string& id, const std::string& text) {
    if (id == "backend")
        job.backend = text;
    else if (id == "gpus")
        job.resources.gpus = text == "all" ? job.resources.gpus : parseGpuSet(text); // That needs the host.
    else if (id == "threads")
        job.resources.threads =
            std::get<int>(ParamSpec{.id = id, .defaultValue = 0, .max = maxThreads}.parse(text));
    else if (id == "opencl-device")
        job.resources.openClDevice =
            std::get<int>(ParamSpec{.id = id, .defaultValue = 0, .max = 999}.parse(text));
    else if (id == "size")
        job.framing.size = parseSize(text, id);
    else if (id == "max-side")
        job.framing.maxSide =
            std::get<int>(ParamSpec{.id = id, .defaultValue = 0, .max = maxPixels}.parse(text));
    else if (id == "fit")
        job.framing.fit = parseFit(text);
    else if (id == "region")
        job.framing.region = parseRegion(text);
    else if (id == "range")
        job.reading.range = parseRange(text);
    else if (id == "decode")
        job.reading.decoder = parseDecoder(text);
    else if (id == "recursive")
        job.reading.recursive = std::get<bool>(ParamSpec{.id = id, .defaultValue = false}.parse(text));
    else if (id == "mirror")
        job.framing.mirror = std::get<bool>(ParamSpec{.id = id, .defaultValue = false}.parse(text));
    else
        return false;
    return true;
}

} // namespace

std::string typeName(const ParamSpec& spec) {
    switch (spec.type()) {
    case ParamType::Integer:
        return "N";
    case ParamType::Choice:
        return join(spec.choices, "|");
    case ParamType::Size:
        return "WxH";
    case ParamType::Files:
    case ParamType::File:
        return "FILE";
    case ParamType::Text:
        return "TEXT";
    case ParamType::Flag:
        return "";
    default:
        return "X";
    }
}

void JobOptions::addTo(CLI::App& command, const Catalog& catalog) {
    // Values stay text until the algorithm is known, since two algorithms may share a flag's name.
    const auto add = [&](const std::string& id, const std::string& type, const std::string& help,
                         const std::string& group) {
        if (m_given.contains(id))
            return;
        auto& given = m_given[id];
        CLI::Option* option = command.add_option(
            "--" + id,
            [&given](const CLI::results_t& texts) {
                given = texts;
                return true;
            },
            help);
        option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->type_name(type)->group(group);
        if (type.empty())
            option->expected(0)->default_str("");
    };
    const std::string hardware = "Hardware";
    std::vector<std::string> backends{"auto (default)"};
    bool openCl = false;
    bool pictures = false;
    for (const AlgorithmPtr& algorithm : catalog.all()) {
        for (const BackendSpec& backend : algorithm->backends)
            if (std::ranges::count(backends, backend.id) == 0)
                backends.push_back(backend.id);
        openCl = openCl || algorithm->has(BackendKind::OpenCl);
        pictures = pictures || algorithm->input != InputKind::Table;
    }
    add("backend", "NAME", join(backends, ", "), hardware);
    add("gpus", "all|0,1", "CUDA's GPU set; a device may be named twice (default 0)", hardware);
    if (openCl)
        add("opencl-device", "N", "The device of the opencl back end, as `devices` lists them (default 0)",
            hardware);
    add("threads", "N", "CPU threads (default: every core)", hardware);
    m_host.addTo(command);
    if (pictures) {
        const std::string input = "Pictures and videos";
        add("decode", "auto|cpu|gpu", "What decodes pictures and videos; auto never changes a pixel", input);
        add("recursive", "", "Also enter the sub-folders of a folder", input);
        add("range", "LOW..HIGH", "The values of a deep or float picture that become black and white", input);
        add("size", "WxH", "Bring the input to this size", input);
        add("max-side", "N", "Without --size, shrink a picture with a longer side, keeping its shape", input);
        add("fit", "resize|tile", "How --size is reached (default resize)", input);
        add("region", "X,Y,W,H", "Work on this part of the picture only", input);
        add("mirror", "", "Flip the picture left to right", input);
    }
    for (const AlgorithmPtr& algorithm : catalog.all()) {
        for (const ParamSpec& spec : algorithm->params) {
            const FlagHelp flag(spec.id, catalog);
            add(spec.id, flag.type, flag.help, flag.group);
        }
    }
}

Job JobOptions::applyTo(Job base, const std::stop_token& stop) const {
    const Algorithm& algorithm = *base.algorithm;
    for (const auto& [id, texts] : m_given) {
        if (texts.empty() || applyCommon(base, id, texts.back()))
            continue;
        const ParamSpec& spec = algorithm.param(id);
        if (spec.type() == ParamType::File && texts.size() > 1)
            throw InputError(fmt::format("{} takes one file, not {}", id, texts.size()));
        base.params.set(id, spec.type() == ParamType::Files
                                ? ParamValue(texts)
                                : spec.parse(spec.repeatable ? join(texts, ",") : texts.back()));
    }
    check(base);
    base.host = m_host.connect(stop);
    if (const std::vector<std::string>& gpus = m_given.at("gpus"); !gpus.empty() && gpus.back() == "all")
        base.resources.gpus = allGpusOf(devicesOf(base.host.get()).cuda);
    return base;
}

} // namespace framerace::cli
