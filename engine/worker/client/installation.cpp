#include "engine/worker/client/installation.h"

#include "engine/model/job.h"
#include "engine/support/files.h"
#include "engine/worker/client/child.h"
#include "engine/worker/link/digest.h"

#include <QLibraryInfo>
#include <QRegularExpression>
#include <fmt/format.h>
#include <libdeflate.h>

#include <deque>
#include <filesystem>
#include <future>

namespace framerace::worker {

namespace fs = std::filesystem;

namespace {

/// Their paths by their names.
std::map<std::string, std::string> librariesOf(std::vector<std::string> programs) {
    programs.insert(programs.begin(), "ldd");
    Child ldd(shellLine(programs), {}, [](std::string_view) {});
    static const QRegularExpression entry(R"(^\s*(\S+) => (/.*) \(0x)");
    // The server's drivers need the server's own C library.
    static const QRegularExpression ofGlibc(R"(^lib(c|m|mvec|dl|rt|pthread|resolv|util|anl)\.so)");
    std::map<std::string, std::string> libraries;
    while (const auto line = ldd.output->readUntil('\n', {}))
        if (const auto found = entry.match(QString::fromStdString(*line));
            found.hasMatch() && !found.captured(1).contains(ofGlibc))
            libraries.emplace(found.captured(1).toStdString(), found.captured(2).toStdString());
    if (libraries.empty())
        throw UnavailableError("ldd does not tell which libraries a worker needs: " + ldd.finish());
    return libraries;
}

std::string gzipped(const std::string& bytes) {
    constexpr int level = 3;
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    std::string packed(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
    packed.resize(
        libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), packed.data(), packed.size()));
    return packed;
}

} // namespace

Installation::Installation() {
    std::vector programs{installedPath("bin/framerace")};
    add(programFile(), "bin/framerace");
    const auto addFolder = [&](const fs::path& folder, const std::string& name, const auto& wanted) {
        std::error_code absent;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(
                 folder, fs::directory_options::follow_directory_symlink, absent)) {
            if (!entry.is_regular_file() || !wanted(entry.path()))
                continue;
            add(entry.path(), name / entry.path().lexically_relative(folder));
            if (entry.path().extension() == ".so")
                programs.push_back(entry.path());
        }
    };
    const auto all = [](const fs::path&) { return true; };
    addFolder(installedPath("share/framerace"), "share/framerace", all);
    addFolder(installedPath("lib/framerace"), "lib/framerace", all);
    if (!fs::exists(installedPath("lib/framerace/qt-plugins")))
        addFolder(QLibraryInfo::path(QLibraryInfo::PluginsPath).toStdString() + "/imageformats",
                  "lib/framerace/qt-plugins/imageformats",
                  [](const fs::path& plugin) { return plugin.filename().string().starts_with("libq"); });
    for (const auto& [name, path] : librariesOf(programs))
        add(path,
            (name.starts_with("libstdc++") || name.starts_with("libgcc_s") ? "lib/c++/" : "lib/") + name);

    std::ranges::sort(m_files, {}, &File::name);
    Digest whole;
    for (const File& file : m_files)
        whole.add(file.part + file.name);
    m_version = whole.text();
}

void Installation::add(const std::string& path, const std::string& name) {
    m_files.push_back({path, name, digestOf(name + stampOfFile(path)), fs::file_size(path)});
}

bool Installation::send(Stream& to, const std::set<std::string>& present,
                        const std::function<void(double)>& progress, const std::stop_token& stop) const {
    std::vector<const File*> missing;
    double total = 0;
    for (const File& file : m_files) {
        if (!present.contains(fmt::format("{}:{}", file.part, file.bytes))) {
            missing.push_back(&file);
            total += static_cast<double>(file.bytes);
        } else if (!to.write(fmt::format("0 {} {}\n", file.part, file.name), stop)) {
            return false;
        }
    }
    // The next files are compressed while one is on its way.
    constexpr std::size_t filesAhead = 4;
    std::deque<std::future<std::string>> packing;
    double done = 0;
    for (std::size_t next = 0; const File* file : missing) {
        for (; next < missing.size() && packing.size() < filesAhead; ++next)
            packing.push_back(std::async(std::launch::async,
                                         [&path = missing[next]->path] { return gzipped(readFile(path)); }));
        const std::string bytes = packing.front().get();
        packing.pop_front();
        if (!to.write(fmt::format("{} {} {}\n", bytes.size(), file->part, file->name), stop) ||
            !to.write(bytes, stop))
            return false;
        done += static_cast<double>(file->bytes);
        progress(done / total);
    }
    return to.write("end\n", stop);
}

} // namespace framerace::worker
