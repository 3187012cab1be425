// A Job as it stands in presets and result files.

#include "engine/model/algorithm_json.h"
#include "engine/model/job.h"
#include "engine/support/json.h"

namespace framerace {

namespace {

Reading readingFromJson(const Json& json) {
    Reading reading{.recursive = field(json, "recursive", false),
                    .decoder = parseDecoder(field<std::string>(json, "decode", "auto"))};
    if (const auto range = field<std::string>(json, "range", ""); !range.empty())
        reading.range = parseRange(range);
    return reading;
}

Framing framingFromJson(const Json& json) {
    Framing framing{.mirror = field(json, "mirror", false),
                    .fit = parseFit(field<std::string>(json, "fit", "resize")),
                    .maxSide = field(json, "max_side", 0)};
    if (const auto size = field<std::string>(json, "size", ""); !size.empty())
        framing.size = parseSize(size, "size");
    if (const auto region = field(json, "region", std::vector<int>()); region.size() == 4)
        framing.region = Box{region[0], region[1], region[2], region[3]};
    else if (!region.empty())
        throw InputError("region must be [x, y, width, height]");
    return framing;
}

} // namespace

Json toJson(const Job& job) {
    Json params = Json::object();
    for (const ParamSpec& spec : job.algorithm->params)
        params[spec.id] = toJson(job.params.at(spec.id));

    Json json{{"algorithm", job.algorithm->id}, {"params", params}, {"input", job.input}};
    if (job.reading.recursive)
        json["recursive"] = true;
    if (job.reading.range)
        json["range"] = toText(*job.reading.range);
    if (job.reading.decoder != Decoder::Auto)
        json["decode"] = toText(job.reading.decoder);
    if (job.framing.mirror)
        json["mirror"] = true;
    if (job.framing.size)
        json["size"] = toText(*job.framing.size);
    if (job.framing.maxSide > 0)
        json["max_side"] = job.framing.maxSide;
    json["fit"] = job.framing.fit == Fit::Tile ? "tile" : "resize";
    if (const auto& box = job.framing.region)
        json["region"] = {box->x, box->y, box->width, box->height};
    if (job.steadying.track)
        json["track"] = true;
    if (job.steadying.merge)
        json["merge"] = true;
    json["backend"] = job.backend;
    json["threads"] = job.resources.threads;
    json["gpus"] = job.resources.gpus;
    if (job.resources.openClDevice != 0)
        json["opencl_device"] = job.resources.openClDevice;
    return json;
}

Job jobFromJson(const Json& json, const Catalog& catalog) {
    requireObject(json, "job");
    return jobFromJson(json, catalog.get(field<std::string>(json, "algorithm", "")));
}

Job jobFromJson(const Json& json, const AlgorithmPtr& algorithm) {
    requireKnownKeys(json,
                     {"algorithm", "params", "input", "mirror", "size", "fit", "region", "backend", "threads",
                      "gpus", "opencl_device", "recursive", "range", "decode", "max_side", "track", "merge"},
                     "job");
    Job job = defaultJob(algorithm);
    const Json params = field(json, "params", Json::object());
    if (!params.is_object())
        throwWrongType("params", params);
    for (const auto& entry : params.items())
        job.params.set(entry.key(), paramFromJson(job.algorithm->param(entry.key()), entry.value()));
    job.input = field(json, "input", job.input);
    job.reading = readingFromJson(json);
    job.framing = framingFromJson(json);
    job.steadying = {field(json, "track", false), field(json, "merge", false)};
    job.backend = field(json, "backend", job.backend);
    job.resources = {field(json, "threads", 0), field(json, "gpus", job.resources.gpus),
                     field(json, "opencl_device", 0)};
    check(job);
    return job;
}

} // namespace framerace
