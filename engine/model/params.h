#pragma once

#include "kernels/core/geometry.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace framerace {

/// In the order of ParamValue's alternatives. Text and File are strings too, and may be empty.
enum class ParamType { Flag, Integer, Real, Choice, Size, Files, Text, File };

using ParamValue = std::variant<bool, int, double, std::string, Size, std::vector<std::string>>;

/// How a stock file is listed.
struct StockName {
    std::string group; ///< Such as "Faces".
    std::string title;
};

/// What a parameter of type Files or File accepts.
struct FileKind {
    std::string filter; ///< For a file dialog, such as "Cascades (*.xml *.xml.gz)".
    /// Names of the files that come with the program. Each is a valid value.
    std::function<std::vector<std::string>()> stock;
    /// One line about a file or stock name. Reads the file; throws InputError if it is not usable.
    std::function<std::string(const std::string&)> describe;
    /// Whether a file that begins with these bytes is of this kind, whatever its name. May be unset.
    std::function<bool(std::string_view)> recognises;
    /// For a stock file; empty for any other. May be unset.
    std::function<StockName(const std::string&)> stockName;
};

/// Describes one parameter. The form, the flags and the validation of presets all come from it.
struct ParamSpec {
    std::string id; ///< The flag without its dashes, and the key in presets.
    std::string label;
    std::string help;
    /// Also gives the type. A string is a Choice if there are `choices`, a File if `files` has a filter, and
    /// otherwise Text.
    ParamValue defaultValue;
    double min = 0; ///< Inclusive limits of Integer and Real.
    double max = 0;
    double sliderMax = 0;     ///< Where a slider ends if that is short of `max`.
    double step = 1;          ///< Of a slider or spin box.
    bool logarithmic = false; ///< Sliders and suggested sweeps move by factors; a `min` of 0 is `unset`.
    bool odd = false;         ///< An Integer that must be odd.
    std::vector<std::string> choices;
    bool advanced = false; ///< Folded away in the form.
    /// Set if the parameter has an effect only while another one has a certain value.
    std::optional<std::pair<std::string, ParamValue>> activeWhen;
    FileKind files;
    std::string unset;    ///< What 0 or an empty text stands for, such as "all"; shown in its place.
    std::string group;    ///< A fold of its own in the form, such as "Reading the file".
    std::string singular; ///< Set if it counts what its label names: "query" for "Queries".
    bool tuning = false;  ///< Changes the time that the work takes, and never its result.
    bool gpuOnly = false; ///< The back ends on the CPU do the same at every value.
    bool countsWorkers =
        false; ///< An Integer: the threads or blocks of each parallel back end, or 0 for all.
    /// The parameters that do not apply once this one is given. The window then resets them.
    std::vector<std::string> replaces;
    bool repeatable = false; ///< A Text that is a list with commas. Each use of its flag adds to the list.

    ParamType type() const;
    bool numeric() const { return type() == ParamType::Integer || type() == ParamType::Real; }

    bool namesFiles() const { return type() == ParamType::File || type() == ParamType::Files; }
    /// The value for a reader: `unset` if it stands for that.
    std::string show(const ParamValue& value) const;
    /// Throws InputError, naming the parameter, unless `value` has the right type and range.
    void check(const ParamValue& value) const;
    /// Reads and checks a value as it is typed on the command line. For Files, that is one file.
    ParamValue parse(const std::string& text) const;
};

/// The text that ParamSpec::parse reads; several files are joined by ", ".
std::string toText(const ParamValue& value);

/// Reads "WxH". `what` names the value in the InputError.
Size parseSize(const std::string& text, const std::string& what);

/// Values by parameter id. Algorithm::defaults() gives a complete set.
class Params {
public:
    const ParamValue& at(const std::string& id) const;
    void set(const std::string& id, ParamValue value) { m_values[id] = std::move(value); }

    bool flag(const std::string& id) const { return std::get<bool>(at(id)); }
    int integer(const std::string& id) const { return std::get<int>(at(id)); }
    double real(const std::string& id) const { return std::get<double>(at(id)); }
    const std::string& choice(const std::string& id) const { return std::get<std::string>(at(id)); }
    const std::string& text(const std::string& id) const { return choice(id); } ///< Of Text and File.
    Size size(const std::string& id) const { return std::get<Size>(at(id)); }
    const std::vector<std::string>& files(const std::string& id) const {
        return std::get<std::vector<std::string>>(at(id));
    }

    const std::map<std::string, ParamValue>& values() const { return m_values; }
    bool operator==(const Params&) const = default;

private:
    std::map<std::string, ParamValue> m_values;
};

} // namespace framerace
