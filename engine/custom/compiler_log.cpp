#include "engine/custom/compiler_log.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <cxxabi.h>

namespace framerace::custom {

namespace {

/// Such as "blur<16>" for "void (anonymous namespace)::blur<16>(float*, int)".
std::string kernelName(const QString& symbol) {
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(qPrintable(symbol), nullptr, nullptr, nullptr), std::free);
    static const QRegularExpression clutter(
        R"(^void |\(anonymous namespace\)::|CUB_\w+::|THRUST_\w+::|(\((?:[^()]++|(?1))*\))$)");
    return (demangled ? QString(demangled.get()).remove(clutter) : symbol).toStdString();
}

std::string withKernelNames(QString text) {
    static const QRegularExpression symbol(R"(\b_Z\w+)");
    for (const QRegularExpressionMatch& found : symbol.globalMatch(QString(text)))
        text.replace(found.captured(), QString::fromStdString(kernelName(found.captured())));
    return text.toStdString();
}

Severity severityOf(const QString& word) {
    if (word == "warning")
        return Severity::Warning;
    return word == "note" || word == "remark" ? Severity::Note : Severity::Error;
}

/// Returns false if the line is not one of the assembler's statistics.
bool readStatistics(const QString& line, std::vector<KernelResources>& kernels, bool& inKernel) {
    if (!line.startsWith("ptxas info") && !line.contains("bytes stack frame"))
        return false;
    static const QRegularExpression subject(R"((?:entry function '|Function properties for )(\w+))");
    if (const auto named = subject.match(line); named.hasMatch()) {
        const std::string name = kernelName(named.captured(1));
        if (line.contains("entry function"))
            kernels.push_back({name});
        // Functions that a kernel calls have statistics of their own.
        inKernel = !kernels.empty() && kernels.back().name == name;
    }
    static const std::array<std::pair<QRegularExpression, int KernelResources::*>, 5> amounts{
        {{QRegularExpression(R"((\d+) registers)"), &KernelResources::registers},
         {QRegularExpression(R"((\d+) bytes smem)"), &KernelResources::sharedBytes},
         {QRegularExpression(R"((\d+) bytes stack frame)"), &KernelResources::stackBytes},
         {QRegularExpression(R"((\d+) bytes spill stores)"), &KernelResources::spillStoreBytes},
         {QRegularExpression(R"((\d+) bytes spill loads)"), &KernelResources::spillLoadBytes}}};
    for (const auto& [pattern, amount] : amounts)
        if (const auto found = pattern.match(line); found.hasMatch() && inKernel)
            kernels.back().*amount = found.captured(1).toInt();
    return true;
}

/// nvcc gives no column. It repeats the line with its macros expanded and puts a caret below that, so the
/// token at the caret is looked for in the line as it was written.
int caretColumn(const QStringList& lines, qsizetype message, const QString& written) {
    for (qsizetype at = message + 2; at < lines.size() && lines[at].startsWith(' '); ++at) {
        if (lines[at].trimmed() != "^")
            continue;
        const QString& expanded = lines[at - 1];
        const qsizetype caret = lines[at].indexOf('^');
        static const QRegularExpression first(R"(^\w+|^\S)");
        const QString token = first.match(expanded.mid(caret)).captured();
        if (token.isEmpty())
            return 0;
        const QRegularExpression same(token[0].isPunct() || token[0].isSymbol()
                                          ? QRegularExpression::escape(token)
                                          : "\\b" + token + "\\b");
        qsizetype place = -1;
        for (qsizetype count = expanded.left(caret).count(same); count >= 0; --count)
            place = written.indexOf(same, place + 1);
        return written.count(same) == expanded.count(same) ? static_cast<int>(place) + 1 : 0;
    }
    return 0;
}

QString lineIn(const Sources& sources, const std::string& file, int line) {
    return sources.contains(file) ? QString::fromStdString(sources.at(file)).section('\n', line - 1, line - 1)
                                  : "";
}

std::optional<Diagnostic> readDiagnostic(const QStringList& lines, qsizetype at, const std::string& file,
                                         const Sources& sources) {
    static const QRegularExpression placed(
        R"(^(?:\./)?(\S.*?)(?::(\d+)(?::(\d+))?|\((\d+)\)): )"
        R"((?:fatal |catastrophic )?(error|warning|note|remark)(?: #[\w-]+)?: (.*))");
    static const QRegularExpression unplaced(R"(^(?:ptxas|nvcc|nvlink)\b.*?\b(error|fatal|warning) *: (.*))");
    static const QRegularExpression linker(
        R"((undefined reference to .*|cannot find -l.*|undefined (?:hidden )?symbol: .*))");
    if (const auto found = placed.match(lines[at]); found.hasMatch()) {
        const bool byNvcc = found.capturedLength(4) > 0;
        const std::string where = found.captured(1).toStdString();
        const int line = found.captured(byNvcc ? 4 : 2).toInt();
        return Diagnostic{severityOf(found.captured(5)), where, line,
                          byNvcc ? caretColumn(lines, at, lineIn(sources, where, line))
                                 : found.captured(3).toInt(),
                          found.captured(6).toStdString()};
    }
    if (const auto found = unplaced.match(lines[at]); found.hasMatch())
        return Diagnostic{severityOf(found.captured(1)), file, 0, 0, withKernelNames(found.captured(2))};
    if (const auto found = linker.match(lines[at]); found.hasMatch())
        return Diagnostic{Severity::Error, file, 0, 0,
                          found.captured(1).contains("run(framerace::Call const&)")
                              ? "it does not define void run(const framerace::Call& call)"
                              : found.captured(1).toStdString()};
    return std::nullopt;
}

} // namespace

void readCompilerLog(const std::string& printed, const Sources& sources, FileBuild& build) {
    const QStringList lines = QString::fromStdString(printed).split('\n');
    QStringList kept;
    bool inKernel = false;
    for (qsizetype at = 0; at < lines.size(); ++at) {
        if (readStatistics(lines[at], build.kernels, inKernel))
            continue;
        kept += lines[at];
        // nvcc reads a file twice, once for the host and once for the GPU.
        constexpr int mostOfEachSeverity = 100; // The log has the rest.
        if (const auto found = readDiagnostic(lines, at, build.file, sources);
            found && std::ranges::count(build.diagnostics, *found) == 0 &&
            std::ranges::count(build.diagnostics, found->severity, &Diagnostic::severity) <
                mostOfEachSeverity)
            build.diagnostics.push_back(*found);
    }
    // CUB adds it to every file, to learn which generation the code was compiled for.
    std::erase_if(build.kernels,
                  [](const KernelResources& kernel) { return kernel.name.ends_with("::EmptyKernel<void>"); });
    build.log = kept.join('\n').trimmed().toStdString();
}

std::string toText(const Diagnostic& diagnostic) {
    const auto place = [](int number) { return number > 0 ? fmt::format(":{}", number) : ""; };
    return fmt::format("{}{}{}: {}", diagnostic.file, place(diagnostic.line), place(diagnostic.column),
                       diagnostic.text);
}

} // namespace framerace::custom
