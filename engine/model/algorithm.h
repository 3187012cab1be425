#pragma once

#include "engine/model/backend.h"
#include "engine/model/frame.h"
#include "engine/model/tuning.h"

#include <random>

namespace framerace {

class Host;
class PythonScript;

/// An intermediate step that a user can ask to see.
struct ViewSpec {
    std::string id;
    std::string label;
    std::string help;
};

/// A case for the conformance suite.
struct RandomCase {
    Params params;
    Size size; ///< Of the picture; empty for the generated input.
};

enum class InputKind {
    Picture,
    Numbers, ///< Generated, or a picture's gray values.
    Table,   ///< A data set, from a file or generated.
};

/// What Algorithm::loadData starts from. With neither a picture nor a file, the data is generated.
struct DataRequest {
    ImageView image;
    std::optional<DataFile> file;
    HostMemory memory = HostMemory::Pageable;
    bool trainingOnly = false; ///< No rows are held back as queries, unless the parameters ask for some.
    std::stop_token stop;
};

/// A sweep over one parameter. Without values, they are spread over the parameter's range.
struct ParamSweep {
    std::string param;
    std::vector<std::string> values;
};

/// What a search for the most accurate setting needs to know of a detector or a classifier.
struct Tuning {
    /// What is searched unless the user says otherwise. A value may be a range.
    std::function<std::vector<ParamSweep>(const Params&)> sweeps;
    /// Takes one of the algorithm's back ends.
    std::function<std::unique_ptr<BatchBackend>(const BackendSpec&, const Resources&)> createBatch;
    /// For a classifier: loads the data set that is to be divided. Throws InputError.
    std::function<std::unique_ptr<Divisible>(const DataRequest&, const Params&)> loadDivisible;
    std::string seedParam; ///< The Integer that seeds the folds and the held-out share; "" if there is none.
};

/// Everything that the window, the command line and the tests know about an algorithm.
struct Algorithm {
    std::string id;
    std::string title;
    std::string summary;
    std::string sample; ///< An input that shows it well, such as "sample:astronaut".
    /// Values that suit the sample better than the defaults do. The window starts with them.
    std::map<std::string, ParamValue> sampleParams;
    std::vector<ParamSpec> params;
    std::vector<BackendSpec> backends;

    InputKind input = InputKind::Picture;
    /// Unless the input is a picture: parses or generates what the back ends work on. Is in no back end's
    /// time.
    std::function<Data(const DataRequest&, const Params&)> loadData;
    std::vector<std::string> dataParams; ///< The parameters on which loadData depends.
    std::string items;                   ///< What Data::items counts, such as "queries".
    /// The sweep over the amount of generated input, which the Benchmark tab starts with.
    std::optional<ParamSweep> generatedSweep;
    /// A hint if these parameters will do badly on this data, else an empty message. May be unset.
    std::function<Message(const Data&, const Params&)> advise;
    /// A change that makes the work on a picture of that size about `factor` times quicker. May be unset.
    std::function<std::optional<Remedy>(const Params&, Size picture, double factor)> quicker;
    std::string trainedBy; ///< The id of the algorithm that makes its model files, if there is one.

    /// True if only the input's gray values count, so it may be converted beforehand.
    std::function<bool(const Params&)> worksOnGray;
    /// Rules that span several parameters; throws InputError. Reads no files. May be unset.
    std::function<void(const Params&)> checkTogether;
    /// The agreement rule.
    std::function<Agreement(const Output&, const Output&)> compare = compareOutputs;
    /// Unset if all back ends give identical answers. Else how far they may differ, such as "within 0.1 %".
    std::optional<std::string> tolerance;

    std::vector<ViewSpec> views;
    /// Makes one of `views`, on the CPU and apart from the back ends.
    std::function<Inspection(const Operand&, const Params&, const std::string& view, std::stop_token)>
        inspect;

    /// Unset if its answers cannot be right or wrong.
    std::optional<Tuning> tuning;

    /// Adds the Python statements that do its work. Throws InputError if the script's library cannot. May be
    /// unset.
    std::function<void(PythonScript&)> writePython;

    /// Draws valid parameters, starting from the defaults, and an input size that runs in milliseconds.
    std::function<RandomCase(Params, std::mt19937&)> randomCase;

    /// For a user's own algorithm: the contents of its files by their names, from which a worker makes it
    /// anew.
    std::map<std::string, std::string> sources;
    /// If set, the back ends run only in this process, so that their faults cannot end the program.
    std::shared_ptr<Host> isolation;
    /// Compiles, side by side, what those back ends need at each of the settings. May be unset.
    std::function<void(const std::vector<Params>&, const std::vector<std::string>& backends, const Resources&,
                       const std::stop_token&)>
        compileAhead;
    /// True if its `cuda` back end is much slower on a card without them.
    bool usesTensorCores = false;

    Params defaults() const;
    /// These throw InputError, listing what there is, for an unknown id.
    const ParamSpec& param(const std::string& paramId) const;
    const BackendSpec& backend(const std::string& backendId) const;
    /// These give null if there is none.
    const ParamSpec* findParam(const std::string& paramId) const;
    const BackendSpec* findBackend(const std::string& backendId) const;
    const BackendSpec* findBackend(BackendKind kind) const;
    const ParamSpec* workersParam() const;

    bool has(BackendKind kind) const { return findBackend(kind) != nullptr; }
    /// A user's back ends are audited, and none but the reference may judge another's answer. The record of
    /// one in a result file has no sources, but its id is still a path.
    bool isUsers() const { return !sources.empty() || id.starts_with('/'); }
    /// The id without the path that a user's folder has, for the names of files and labels.
    std::string shortId() const { return id.substr(id.rfind('/') + 1); }
    bool isExact() const { return !tolerance; }
    /// False if it is only the record in a result file, which describes the back ends but cannot make them.
    bool runnable() const { return !backends.empty() && backends.front().create; }
    /// Throws InputError for a missing, unknown or invalid value.
    void check(const Params& values) const;
};

using AlgorithmPtr = std::shared_ptr<const Algorithm>;

} // namespace framerace
