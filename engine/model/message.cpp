#include "engine/model/message.h"

#include "engine/model/algorithm.h"
#include "engine/support/match.h"

#include <algorithm>

namespace framerace {

namespace {

/// A flag that is switched on is named without its value.
bool showsValue(const ParamRef& param) {
    return param.value && *param.value != ParamValue(true);
}

std::string worded(const Message& message, Remedies remedies,
                   const std::function<std::string(const ParamRef&)>& name) {
    std::string text;
    for (const Message::Part& part : message.parts)
        text += match(
            part, [](const std::string& words) { return words; }, name);
    const char* separator = "; ";
    for (const Remedy& remedy : message.remedies)
        if (remedies == Remedies::InText || !remedy.change.value)
            text += std::exchange(separator, ", ") + name(remedy.change) + " " + remedy.effect;
    return text;
}

} // namespace

Message Message::of(std::vector<Part> sentence, std::vector<Remedy> ways) {
    Message message;
    message.parts = std::move(sentence);
    message.remedies = std::move(ways);
    return message;
}

Message Message::after(std::string text) const {
    Message longer = *this;
    longer.parts.insert(longer.parts.begin(), std::move(text));
    return longer;
}

bool Message::mentions(const std::string& paramId) const {
    const auto inPart = [&](const Part& part) {
        const auto* param = std::get_if<ParamRef>(&part);
        return param != nullptr && param->id == paramId;
    };
    return std::ranges::any_of(parts, inPart) ||
           std::ranges::any_of(remedies, [&](const Remedy& remedy) { return remedy.change.id == paramId; });
}

std::string withFlags(const Message& message) {
    return worded(message, Remedies::InText, [](const ParamRef& param) {
        return "--" + param.id + (showsValue(param) ? " " + toText(*param.value) : "");
    });
}

std::string withFlags(const std::vector<Message>& messages) {
    std::string text;
    for (const Message& message : messages)
        text += (text.empty() ? "" : "; ") + withFlags(message);
    return text;
}

std::string withLabels(const Message& message, const Algorithm* algorithm, Remedies remedies) {
    return worded(message, remedies,
                  [&](const ParamRef& param) { return "“" + labelOf(param, algorithm) + "”"; });
}

std::string labelOf(const ParamRef& param, const Algorithm* algorithm) {
    // The flags that all jobs have, and that messages refer to.
    static const std::map<std::string, std::string> common{
        {"decode", "Decode on"},  {"max-side", "Working size"},         {"on", "Run on"},
        {"range", "Value range"}, {"recursive", "Include sub-folders"}, {"overwrite", "Overwrite"}};
    const auto known = common.find(param.id);
    const ParamSpec* spec = algorithm != nullptr ? algorithm->findParam(param.id) : nullptr;
    return (spec != nullptr         ? spec->label
            : known != common.end() ? known->second
                                    : param.id) +
           (showsValue(param) ? ": " + toText(*param.value) : "");
}

ParamError::ParamError(Message message) : InputError(withFlags(message)), m_message(std::move(message)) {}

Message explain(const std::exception& error) {
    const auto* known = dynamic_cast<const ParamError*>(&error);
    return known != nullptr ? known->message() : Message(messageOf(error));
}

} // namespace framerace
