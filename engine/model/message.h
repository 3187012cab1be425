#pragma once

// Messages that refer to parameters. They hold those references as data, so that the command line can word
// them as flags and the window as labels and buttons.

#include "engine/model/params.h"
#include "kernels/core/error.h"

namespace framerace {

struct Algorithm;

/// A parameter, and perhaps one value of it.
struct ParamRef {
    std::string id;
    std::optional<ParamValue> value;

    bool operator==(const ParamRef&) const = default;
};

/// A change of one parameter that would help.
struct Remedy {
    ParamRef change;    ///< It has no value if only the user can know the right one.
    std::string effect; ///< What the change does, such as "leaves such rows out".

    bool operator==(const Remedy&) const = default;
};

/// An error, a note or a hint for the user.
struct Message {
    using Part = std::variant<std::string, ParamRef>;

    Message() = default;
    Message(std::string text, std::vector<Remedy> ways = {})
        : parts{std::move(text)}, remedies(std::move(ways)) {}
    /// A sentence of text and parameters.
    static Message of(std::vector<Part> sentence, std::vector<Remedy> ways = {});

    /// The message after some text, such as the name of a file.
    Message after(std::string text) const;
    bool empty() const { return parts.empty(); }
    /// True if the sentence or a remedy refers to the parameter.
    bool mentions(const std::string& paramId) const;

    bool operator==(const Message&) const = default;

    std::vector<Part> parts;
    std::vector<Remedy> remedies;
};

/// For the command line: "the value is missing; --missing drop leaves such rows out".
std::string withFlags(const Message& message);

/// The same for several, joined by "; ".
std::string withFlags(const std::vector<Message>& messages);

/// Whether withLabels() words the remedies that have a value, or leaves them to buttons.
enum class Remedies { InText, AsButtons };

/// For the window, which calls parameters by their labels. Without the algorithm it has only their ids.
std::string withLabels(const Message& message, const Algorithm* algorithm,
                       Remedies remedies = Remedies::InText);

/// Such as "Missing values: drop".
std::string labelOf(const ParamRef& param, const Algorithm* algorithm);

/// An InputError that refers to parameters. what() words them as flags.
class ParamError : public InputError {
public:
    explicit ParamError(Message message);
    const Message& message() const { return m_message; }

private:
    Message m_message;
};

/// What to tell the user about any exception.
Message explain(const std::exception& error);

} // namespace framerace
