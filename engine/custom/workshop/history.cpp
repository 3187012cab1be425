#include "engine/custom/workshop/history.h"

#include "engine/custom/program_run.h"
#include "engine/model/host.h"
#include "engine/support/files.h"
#include "engine/support/json.h"

#include <QTemporaryDir>

#include <ctime>
#include <filesystem>

namespace framerace::custom {

namespace {

constexpr int historyFormat = 1;
constexpr std::size_t mostSettings = 16;

} // namespace

std::map<std::string, VersionTime> Version::timesAt(const std::string& setting) const {
    for (const auto& [known, measured] : times)
        if (known == setting)
            return measured;
    return {};
}

void Version::setTime(const std::string& setting, const std::string& backend, VersionTime time) {
    std::map<std::string, VersionTime> measured = timesAt(setting);
    measured[backend] = time;
    std::erase_if(times, [&](const auto& entry) { return entry.first == setting; });
    times.emplace_back(setting, std::move(measured));
    if (times.size() > mostSettings)
        times.erase(times.begin());
}

// The file is CBOR, since source code need not be UTF-8.
History History::load(const std::string& path) {
    History history;
    try {
        const Json json = Json::from_cbor(readFile(path));
        requireFormat(json, historyFormat);
        for (const Json& stored : json.at("versions")) {
            Version version{stored.at("number"), stored.at("saved_at"),
                            std::make_shared<const Sources>(stored.at("sources").get<Sources>()),
                            stored.at("compiles")};
            for (const Json& time : stored.at("times"))
                version.setTime(time.at("setting"), time.at("backend"), {time.at("ms"), time.at("right")});
            if (!std::ranges::all_of(*version.sources,
                                     [](const auto& file) { return isSourceName(file.first); }))
                return {};
            history.m_versions.push_back(std::move(version));
        }
    } catch (const std::exception&) {
        return {};
    }
    return history;
}

void History::save(const std::string& path) const {
    Json versions = Json::array();
    for (const Version& version : m_versions) {
        Json times = Json::array();
        for (const auto& [setting, measured] : version.times)
            for (const auto& [backend, time] : measured)
                times.push_back({{"setting", setting},
                                 {"backend", backend},
                                 {"ms", time.milliseconds},
                                 {"right", time.right}});
        versions.push_back({{"number", version.number},
                            {"saved_at", version.savedAt},
                            {"sources", *version.sources},
                            {"compiles", version.compiles},
                            {"times", times}});
    }
    std::string bytes;
    Json::to_cbor({{"format", historyFormat}, {"versions", versions}}, bytes);
    std::error_code reportedByWriting;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reportedByWriting);
    writeFileAtomically(path, bytes);
}

Version* History::find(int number) {
    const auto found = std::ranges::find(m_versions, number, &Version::number);
    return found == m_versions.end() ? nullptr : &*found;
}

int History::numberOf(const Sources& sources) const {
    const auto found = std::find_if(m_versions.rbegin(), m_versions.rend(),
                                    [&](const Version& version) { return *version.sources == sources; });
    return found == m_versions.rend() ? 0 : found->number;
}

int History::add(Sources sources) {
    if (!m_versions.empty() && *m_versions.back().sources == sources)
        return m_versions.back().number;
    const int number = m_versions.empty() ? 1 : m_versions.back().number + 1;
    m_versions.push_back({number, std::time(nullptr), std::make_shared<const Sources>(std::move(sources))});
    if (m_versions.size() > mostVersions)
        m_versions.erase(m_versions.begin());
    return number;
}

std::string settingOf(const Job& job, const std::string& input) {
    Json setting = toJson(job);
    setting.erase("backend");
    setting["params"].erase(timeLimitParam);
    for (const ParamSpec& spec : job.algorithm->params)
        if (spec.tuning && job.params.at(spec.id) == spec.defaultValue)
            setting["params"].erase(spec.id);
    setting["host"] = job.host ? job.host->name() : "";
    setting["given"] = input;
    return dumpJson(setting);
}

std::vector<std::string> changedFiles(const Sources& before, const Sources& after) {
    Sources differing;
    std::ranges::set_symmetric_difference(before, after, std::inserter(differing, differing.end()));
    std::vector<std::string> names;
    for (const auto& [name, text] : differing)
        names.push_back(name);
    return names;
}

std::string diffOf(const Sources& before, const Sources& after, const std::stop_token& stop) {
    const QTemporaryDir folder;
    std::string changes;
    for (const std::string& name : changedFiles(before, after)) {
        std::vector<std::string> command{"diff", "-u", "--text", "--label=" + name, "--label=" + name};
        for (const Sources* side : {&before, &after}) {
            command.push_back(folder.filePath(side == &before ? "before" : "after").toStdString());
            writeFileAtomically(command.back(), side->contains(name) ? side->at(name) : "");
        }
        changes += runProgram(command, {}, stop).output;
    }
    return changes;
}

} // namespace framerace::custom
