#include "engine/worker/client/errand.h"

#include "engine/media/pictures/folder.h"
#include "engine/support/files.h"
#include "engine/worker/link/digest.h"

#include <filesystem>

namespace framerace::worker {

namespace fs = std::filesystem;

namespace {

std::string withoutEndSlash(std::string path) {
    while (path.size() > 1 && path.ends_with('/'))
        path.pop_back();
    return path;
}

std::string pathOnHost(const std::string& name, const Greeting& greeting) {
    const std::string path = name.substr(remotePrefix.size());
    const fs::path whole = path == "~" || path.starts_with("~/") ? fs::path(greeting.home + path.substr(1))
                                                                 : fs::path(greeting.folder) / path;
    return withoutEndSlash(whole.lexically_normal());
}

} // namespace

Errand::Errand(Worker& worker, std::stop_token stop)
    : m_session(worker.session(stop)), m_stop(std::move(stop)) {}

std::string Errand::remember(const std::string& ours, std::string theirs) {
    return m_names[ours] = std::move(theirs);
}

std::string Errand::placeFile(const std::string& name) {
    if (isRemoteName(name))
        return remember(name, pathOnHost(name, m_session->greeting));
    std::error_code absent;
    if (m_session->sharesFiles || !fs::exists(name, absent))
        return name;
    if (stampOfFile(name).empty())
        throw InputError(name + ": only an ordinary file can be sent to a server, not a folder or a pipe");
    const std::string leaf = fs::path(name).filename();
    return remember(name, m_session->uploads.send(name, {{leaf, name}}, m_cost, m_stop) + '/' + leaf);
}

std::string Errand::placeInput(const std::string& input, const Reading& reading) {
    if (std::error_code absent;
        m_session->sharesFiles || isRemoteName(input) || !fs::is_directory(input, absent))
        return placeFile(input);
    const fs::path leaf = fs::canonical(input).has_filename() ? fs::canonical(input).filename() : "pictures";
    std::vector<Item> items;
    for (const std::string& picture : listPictures(input, reading.recursive).pictures)
        items.push_back(
            {(leaf / fs::path(picture).lexically_relative(withoutEndSlash(input))).lexically_normal(),
             picture});
    return remember(input, m_session->uploads.send(input, items, m_cost, m_stop) / leaf);
}

std::string Errand::placeBytes(const std::string& name, std::shared_ptr<const std::string> bytes) {
    const std::string leaf = "content" + fs::path(name).extension().string();
    return remember(name, m_session->uploads.send(name, {{leaf, {}, std::move(bytes)}}, m_cost, m_stop) +
                              '/' + leaf);
}

std::string Errand::placeValue(const ParamSpec& spec, const std::string& value) {
    // The worker must not take a misspelt name for one of its own files.
    if (std::error_code absent;
        !value.empty() && !isRemoteName(value) && !fs::exists(value, absent) && spec.files.describe)
        spec.files.describe(value);
    return placeFile(value);
}

Job Errand::placeParams(Job job) {
    for (const ParamSpec& spec : job.algorithm->params) {
        if (spec.type() == ParamType::File) {
            job.params.set(spec.id, placeValue(spec, job.params.text(spec.id)));
        } else if (spec.type() == ParamType::Files) {
            std::vector<std::string> files = job.params.files(spec.id);
            for (std::string& file : files)
                file = placeValue(spec, file);
            job.params.set(spec.id, files);
        }
    }
    job.host.reset();
    return job;
}

Json Errand::packJob(const Job& placed) {
    m_algorithm = placed.algorithm;
    Json json{{"job", toJson(placed)}};
    std::vector<Item> sources;
    for (const auto& [name, text] : m_algorithm->sources)
        sources.push_back(
            {name, {}, std::shared_ptr<const std::string>(std::make_shared<std::string>(text))});
    if (!sources.empty())
        json["sources"] =
            remember(m_algorithm->id, m_session->uploads.send(m_algorithm->id, sources, m_cost, m_stop));
    return json;
}

Json Errand::call(const std::string& kind, Json body, const std::function<void(const Json&)>& hear) {
    Connection::Call call(m_session->connection, kind, std::move(body));
    Json answer;
    try {
        answer =
            call.finish(m_stop, hear, [this](Message message) { return inOurWords(std::move(message)); });
    } catch (const LinkLost&) {
        throw;
    } catch (const UnavailableError& error) {
        if (m_session->sharesFiles)
            throw;
        // Else the user would look for the missing compiler or memory on the wrong machine.
        throw UnavailableError(std::string("on the server, ") + error.what());
    }
    m_cost.sentBytes += call.cost.sentBytes;
    m_cost.receivedBytes += call.cost.receivedBytes;
    return answer;
}

std::string Errand::inOurWords(std::string text) const {
    for (std::size_t at = 0; at < text.size(); ++at) {
        // Of a folder and a file in it, the longer name counts.
        const std::pair<const std::string, std::string>* longest = nullptr;
        for (const auto& names : m_names)
            if (!names.second.empty() && text.compare(at, names.second.size(), names.second) == 0 &&
                (longest == nullptr || names.second.size() > longest->second.size()))
                longest = &names;
        if (longest == nullptr)
            continue;
        const std::string ours = withoutEndSlash(longest->first);
        text.replace(at, longest->second.size(), ours);
        at += std::max<std::size_t>(ours.size(), 1) - 1;
    }
    return text;
}

Message Errand::inOurWords(Message message) const {
    for (Message::Part& part : message.parts)
        if (auto* text = std::get_if<std::string>(&part))
            *text = inOurWords(*text);
    // A remedy becomes a button. One that named a file would let the worker choose what it is sent.
    for (Remedy& remedy : message.remedies) {
        const ParamSpec* spec = m_algorithm ? m_algorithm->findParam(remedy.change.id) : nullptr;
        if (spec == nullptr || spec->namesFiles() ||
            (remedy.change.value && remedy.change.value->index() != spec->defaultValue.index()))
            remedy.change.value.reset();
    }
    return message;
}

std::string Errand::inTheirWords(const std::string& name) const {
    const auto known = m_names.find(name);
    return known != m_names.end() ? known->second : name;
}

LinkCost Errand::cost() const {
    return {millisecondsBetween(m_began, Clock::now()), m_cost.sentBytes, m_cost.receivedBytes};
}

} // namespace framerace::worker
