#include "engine/custom/compile.h"

#include "engine/custom/compiler_log.h"
#include "engine/custom/compilers.h"
#include "engine/support/files.h"
#include "engine/support/host.h"
#include "engine/support/text.h"
#include "kernels/core/thread_pool.h"

#include <QCryptographicHash>
#include <QDir>
#include <QRegularExpression>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <fmt/format.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <future>

namespace framerace::custom {

namespace {

namespace fs = std::filesystem;

constexpr const char* libraryName = "library.so";
constexpr const char* logName = "compiler.log";

/// Drops the entries that were used longest ago. One takes from 20 kB to a few MB.
void pruneCache(const QString& root) {
    constexpr int mostEntries = 400;
    const QFileInfoList newestFirst = QDir(root).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time);
    for (const QFileInfo& entry : newestFirst.mid(mostEntries))
        if (entry.lastModified().daysTo(QDateTime::currentDateTime()) > 1)
            QDir(entry.filePath()).removeRecursively();
}

/// Where the home folder cannot be written, a temporary one serves this process.
const fs::path& cacheRoot() {
    static const fs::path root = [] {
        const QString wanted =
            QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/framerace/kernels";
        if (QDir().mkpath(wanted) && QFileInfo(wanted).isWritable()) {
            pruneCache(wanted);
            return wanted.toStdString();
        }
        static const QTemporaryDir temporary;
        if (!temporary.isValid())
            throw UnavailableError(
                fmt::format("neither {} nor a temporary folder can be written", wanted.toStdString()));
        return temporary.path().toStdString();
    }();
    return root;
}

/// Keeps other threads and processes from building the same entry, so that they find it done.
class EntryLock {
public:
    EntryLock(const fs::path& folder, const std::stop_token& stop)
        : m_file(std::fopen((folder / "lock").c_str(), "we"), std::fclose) {
        if (!m_file)
            throw UnavailableError(fmt::format("{}: cannot be written: {}", folder.string(),
                                               std::generic_category().message(errno)));
        while (::flock(::fileno(m_file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            throwIfStopped(stop);
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
    }

private:
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> m_file;
};

/// Failures are kept only while the program runs, since their cause may lie outside the files.
class Failures {
public:
    std::optional<std::string> find(const std::string& key) {
        const std::scoped_lock lock(m_mutex);
        return m_logs.contains(key) ? std::optional(m_logs[key]) : std::nullopt;
    }
    void add(const std::string& key, const std::string& log) {
        const std::scoped_lock lock(m_mutex);
        m_logs[key] = log;
    }

private:
    std::mutex m_mutex;
    std::map<std::string, std::string> m_logs;
};

/// Adds the file and those of the project that it includes, directly or not.
void gatherIncludes(const Sources& all, const std::string& file, Sources& used) {
    if (!all.contains(file) || !used.emplace(file, all.at(file)).second)
        return;
    static const QRegularExpression include(R"(#\s*include\s*(?:["<](?:\./)?([^">\n]+)[">]|\w))");
    for (const QRegularExpressionMatch& found : include.globalMatch(QString::fromStdString(all.at(file)))) {
        if (found.capturedLength(1) == 0) // A macro names the file, which may be any.
            used = all;
        gatherIncludes(all, found.captured(1).toStdString(), used);
    }
}

bool mentions(const Sources& files, const std::string& macro) {
    const QRegularExpression word(QString::fromStdString("\\b" + macro + "\\b"));
    return std::ranges::any_of(
        files, [&](const auto& file) { return QString::fromStdString(file.second).contains(word); });
}

std::string keyOf(const Compiler& compiler, const std::vector<std::string>& arguments, const Sources& files) {
    // Code for the CPU suits this very processor, and several machines may share a home folder.
    static const std::string common = cpuName() + readFile(dataPath("include/framerace/kernel.h"));
    QCryptographicHash hash(QCryptographicHash::Sha256);
    const auto add = [&](const std::string& text) {
        hash.addData(QByteArrayView(text.c_str(), text.size() + 1));
    };
    add(common);
    add(compiler.identity);
    std::ranges::for_each(arguments, add);
    for (const auto& [name, contents] : files) {
        add(name);
        add(contents);
    }
    constexpr int digits = 32;
    return hash.result().toHex().left(digits).toStdString();
}

/// The sources stay beside the library, where debuggers and profilers look for them.
ProgramRun compileInto(const fs::path& folder, const Compiler& compiler, std::vector<std::string> arguments,
                       const Sources& files, const std::stop_token& stop) {
    const std::string unfinished = fmt::format("unfinished-{}.so", ::getpid());
    arguments.insert(arguments.end(), {"-I" + dataPath("include"), "-o", unfinished});
    for (const auto& [name, contents] : files)
        writeFileAtomically(folder / name, contents);
    ProgramRun run = runCompiler(compiler, arguments, folder, stop);
    if (run.status == 0) {
        writeFileAtomically(folder / logName, run.output);
        fs::rename(folder / unfinished, folder / libraryName);
    }
    return run;
}

std::string problemOf(const FileBuild& build) {
    const auto first = std::ranges::find(build.diagnostics, Severity::Error, &Diagnostic::severity);
    if (first == build.diagnostics.end())
        return fmt::format("{} does not compile: {}", build.file, split(build.log, '\n').front());
    const std::string place = first->file == build.file ? "" : build.file + " does not compile: ";
    return place + toText(*first);
}

} // namespace

std::vector<Macro> macrosUsedBy(const Project& project, const std::string& file) {
    Sources files;
    gatherIncludes(project.sources, file, files);
    std::vector<Macro> macros = project.manifest.tuning;
    std::erase_if(macros, [&](const Macro& macro) { return !mentions(files, macro.name); });
    return macros;
}

Compiled compile(const Project& project, const std::string& file, const Params& params, int gpu,
                 const std::stop_token& stop) {
    const auto start = Clock::now();
    FileBuild build{.file = file, .backend = backendOfFile(file)};
    const Compiler compiler = compilerFor(file);
    if (compiler.path.empty()) {
        build.status = BuildStatus::NoCompiler;
        build.problem = compiler.whyMissing;
        return {build};
    }
    Sources files;
    gatherIncludes(project.sources, file, files);
    build.architecture = isGpuFile(file) ? architectureFor(compiler, gpu) : "";
    std::vector<std::string> arguments = argumentsFor(compiler, file, project.manifest, build.architecture);
    for (const Macro& macro : macrosUsedBy(project, file))
        arguments.push_back(fmt::format("-D{}={}", macro.name, params.choice(macro.name)));
    build.key = keyOf(compiler, arguments, files);

    static Failures failures;
    const fs::path folder = cacheRoot() / build.key;
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    fs::last_write_time(folder, fs::file_time_type::clock::now(), ignored);
    const EntryLock lock(folder, stop);
    ProgramRun run;
    build.cached = true;
    if (fs::exists(folder / libraryName, ignored) && fs::exists(folder / logName, ignored)) {
        run = {.status = 0, .output = readFile(folder / logName)};
    } else if (const auto log = failures.find(build.key)) {
        run.output = *log;
    } else {
        build.cached = false;
        run = compileInto(folder, compiler, arguments, files, stop);
        if (run.status > 0)
            failures.add(build.key, run.output);
    }
    readCompilerLog(run.output, files, build);
    const bool built = run.status == 0;
    build.status = built ? BuildStatus::Built : BuildStatus::Failed;
    build.problem = built ? "" : problemOf(build);
    build.milliseconds = millisecondsBetween(start, Clock::now());
    return {build, built ? folder / libraryName : ""};
}

void runSideBySide(std::size_t count, std::size_t mostThreads, const std::function<void(std::size_t)>& task) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t index = next++; index < count; index = next++)
            task(index);
    };
    std::vector<std::future<void>> threads(std::min(count, mostThreads));
    std::ranges::generate(threads, [&] { return std::async(std::launch::async, work); });
    for (std::future<void>& thread : threads)
        thread.get();
}

std::vector<FileBuild> compileAll(const Project& project, const std::vector<std::string>& files,
                                  const std::vector<Params>& settings, int gpu, const std::stop_token& stop) {
    std::vector<FileBuild> builds(files.size() * settings.size());
    // There are more threads than cores, since some only wait for the same build of another setting.
    runSideBySide(builds.size(), std::size_t{4} * availableThreads(), [&](std::size_t at) {
        builds[at] = compile(project, files[at % files.size()], settings[at / files.size()], gpu, stop).build;
    });
    return builds;
}

} // namespace framerace::custom
