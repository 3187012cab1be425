#include "engine/model/python_script.h"

#include "engine/support/match.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QString>

namespace framerace {

namespace {

std::string indented(const std::string& statement) {
    return "    " + join(split(statement, '\n'), "\n    ");
}

} // namespace

PythonScript::PythonScript(PythonLibrary library, Job job, BackendKind backend, Data data)
    : m_library(library), m_job(std::move(job)), m_backend(backend), m_data(std::move(data)) {
    addImport(forOpenCv() ? "cv2" : "framerace");
}

std::string PythonScript::literal(const std::string& id) const {
    return match(
        params().at(id), [](bool flag) -> std::string { return flag ? "True" : "False"; },
        [](int number) { return std::to_string(number); },
        [](double number) { return fmt::format("{}", number); },
        [](const std::string& text) { return pythonString(text); },
        [](Size size) { return fmt::format("({}, {})", size.width, size.height); },
        [](std::vector<std::string> files) {
            std::ranges::transform(files, files.begin(), pythonString);
            return '[' + join(files, ", ") + ']';
        });
}

std::vector<std::string> PythonScript::changed(const std::vector<std::string>& ids) const {
    std::vector<std::string> arguments;
    for (const std::string& id : ids)
        if (params().at(id) != m_job.algorithm->param(id).defaultValue)
            arguments.push_back(join(split(id, '-'), "_") + '=' + literal(id));
    return arguments;
}

std::vector<std::string> PythonScript::device(const std::string& threads) const {
    const Resources& resources = m_job.resources;
    if (m_backend == BackendKind::Gpu)
        return {resources.gpus == Resources().gpus
                    ? R"(device="cuda")"
                    : fmt::format(R"(device="cuda:{}")", fmt::join(resources.gpus, ","))};
    if (m_backend == BackendKind::Reference)
        return {R"(device="serial")"};
    if (resources.threads > 0)
        return {R"(device="cpu")", fmt::format("{}={}", threads, resources.threads)};
    return {R"(device="cpu")"};
}

void PythonScript::requireSupportBy(const std::string& backend) const {
    const BackendSpec& spec = m_job.algorithm->backend(backend);
    if (const std::string why = spec.objectionTo(params()); !why.empty())
        throw InputError(why);
}

std::string PythonScript::text(const std::string& signature, const std::vector<std::string>& main) const {
    std::vector<std::string> lines;
    std::ranges::transform(m_notes, std::back_inserter(lines),
                           [](const std::string& note) { return "# " + note; });
    for (const std::string_view kind : {"import", "from"})
        std::ranges::copy_if(m_imports, std::back_inserter(lines),
                             [&](const std::string& line) { return line.starts_with(kind); });
    lines.emplace_back();
    lines.insert(lines.end(), m_setUp.begin(), m_setUp.end());
    lines.push_back((m_setUp.empty() ? "\ndef " : "\n\ndef ") + signature + ':');
    std::ranges::transform(m_steps, std::back_inserter(lines), indented);
    if (!main.empty())
        lines.push_back("\n\n" + join(main, "\n"));
    return join(lines, "\n") + '\n';
}

std::string pythonString(std::string_view text) {
    const QByteArray bytes = QByteArrayView(text).toByteArray();
    const bool utf8 = QString::fromUtf8(bytes).toUtf8() == bytes;
    std::string quoted = "\"";
    for (const unsigned char byte : text) {
        if (byte == '"' || byte == '\\')
            quoted += {'\\', static_cast<char>(byte)};
        else if (byte < ' ' || byte == 0x7F)
            quoted += byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
        else if (byte > 0x7F && !utf8)
            quoted += fmt::format("\\udc{:02x}", byte);
        else
            quoted += static_cast<char>(byte);
    }
    return quoted + '"';
}

std::string pythonCall(const std::string& function, std::vector<std::string> arguments,
                       const std::vector<std::string>& more) {
    constexpr std::size_t longestLine = 100;
    arguments.insert(arguments.end(), more.begin(), more.end());
    std::string line = function + '(' + join(arguments, ", ") + ')';
    return line.size() <= longestLine ? line : function + "(\n    " + join(arguments, ",\n    ") + ",\n)";
}

} // namespace framerace
