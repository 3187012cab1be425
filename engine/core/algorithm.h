#pragma once

#include "engine/core/backend.h"

#include <random>

namespace framerace {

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

/// Everything that the window, the command line and the tests know about an algorithm.
struct Algorithm {
    std::string id;
    std::string title;
    std::string summary;
    std::string sample; ///< An input that shows it well, such as "sample:astronaut".
    std::vector<ParamSpec> params;
    std::vector<BackendSpec> backends;

    InputKind input = InputKind::Picture;
    /// Unless the input is a picture: reads or generates what the back ends work on. `name` is the job's
    /// input, and `image` its picture if it has one. Is in no back end's time.
    std::function<std::shared_ptr<const Data>(const std::string& name, const ImageView& image, const Params&,
                                              HostMemory, std::stop_token)>
        loadData;
    std::vector<std::string> dataParams; ///< The parameters on which loadData depends.
    std::string items;                   ///< What Data::items counts, such as "queries".

    /// True if only the input's gray values count, so it may be converted beforehand.
    std::function<bool(const Params&)> worksOnGray;
    /// Rules that span several parameters; throws InputError. Reads no files. May be unset.
    std::function<void(const Params&)> checkTogether;
    /// The agreement rule.
    std::function<Agreement(const Output&, const Output&)> compare = compareOutputs;
    /// What passing it means; completes "every answer ... that of serial".
    std::string agreement = "is identical to";

    std::vector<ViewSpec> views;
    /// Makes one of `views`, on the CPU and apart from the back ends.
    std::function<Inspection(const Operand&, const Params&, const std::string& view, std::stop_token)>
        inspect;

    /// Draws valid parameters, starting from the defaults, and an input size that runs in milliseconds.
    std::function<RandomCase(Params, std::mt19937&)> randomCase;

    Params defaults() const;
    /// These throw InputError, listing what there is, for an unknown id.
    const ParamSpec& param(const std::string& paramId) const;
    const BackendSpec& backend(const std::string& backendId) const;
    bool has(BackendKind kind) const;
    /// False if back ends may differ within a tolerance.
    bool isExact() const;
    /// Throws InputError for a missing, unknown or invalid value.
    void check(const Params& values) const;
};

} // namespace framerace
