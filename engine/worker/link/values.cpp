#include "engine/worker/link/values.h"

#include "engine/support/match.h"

#include <cmath>
#include <numeric>

namespace framerace::worker {

// clang-format off
template <> struct Wire<ParamRef> : WireMembers<ParamRef, &ParamRef::id, &ParamRef::value> {};
template <> struct Wire<Remedy> : WireMembers<Remedy, &Remedy::change, &Remedy::effect> {};
template <> struct Wire<Mask> : WireMembers<Mask, &Mask::pixels> {};
template <> struct Wire<Picture> : WireMembers<Picture, &Picture::pixels> {};
template <> struct Wire<Detection>
    : WireMembers<Detection, &Detection::box, &Detection::neighbours, &Detection::score, &Detection::label> {};
template <> struct Wire<Detections> : WireMembers<Detections, &Detections::items, &Detections::labels> {};
template <> struct Wire<Numbers> : WireMembers<Numbers, &Numbers::values, &Numbers::headline, &Numbers::tolerance> {};
template <> struct Wire<NearestRows> : WireMembers<NearestRows, &NearestRows::rows, &NearestRows::distances> {};
template <> struct Wire<Classes> : WireMembers<Classes, &Classes::labels, &Classes::names, &Classes::numeric> {};
template <> struct Wire<Feature>
    : WireMembers<Feature, &Feature::column, &Feature::category, &Feature::fill, &Feature::offset,
                  &Feature::divisor> {};
template <> struct Wire<Encoding>
    : WireMembers<Encoding, &Encoding::columns, &Encoding::labelColumn, &Encoding::features, &Encoding::unlisted,
                  &Encoding::plain, &Encoding::firstIndex, &Encoding::classes> {};
template <> struct Wire<svm::KernelType> : WireEnum<svm::KernelType::Sigmoid> {};
template <> struct Wire<svm::Kernel>
    : WireMembers<svm::Kernel, &svm::Kernel::type, &svm::Kernel::gamma, &svm::Kernel::degree, &svm::Kernel::coef0> {};
template <> struct Wire<svm::Model>
    : WireMembers<svm::Model, &svm::Model::kernel, &svm::Model::nu, &svm::Model::labels, &svm::Model::counts,
                  &svm::Model::rho, &svm::Model::vectors, &svm::Model::coefficients, &svm::Model::firstIndex,
                  &svm::Model::sparseVectors> {};
template <> struct Wire<TrainedModel>
    : WireMembers<TrainedModel, &TrainedModel::model, &TrainedModel::encoding, &TrainedModel::objectives> {};
template <> struct Wire<Labels>
    : WireMembers<Labels, &Labels::classes, &Labels::known, &Labels::correct, &Labels::detail, &Labels::basis,
                  &Labels::converged> {};
template <> struct Wire<Rows>
    : WireMembers<Rows, &Rows::floats, &Rows::doubles, &Rows::labels, &Rows::lines, &Rows::sparse> {};
template <> struct Wire<LabelColumn> : WireMembers<LabelColumn, &LabelColumn::number, &LabelColumn::name> {};
template <> struct Wire<cuda::DeviceInfo>
    : WireMembers<cuda::DeviceInfo, &cuda::DeviceInfo::index, &cuda::DeviceInfo::name, &cuda::DeviceInfo::pciBusId,
                  &cuda::DeviceInfo::major, &cuda::DeviceInfo::minor, &cuda::DeviceInfo::multiprocessors,
                  &cuda::DeviceInfo::memoryBytes, &cuda::DeviceInfo::l2Bytes, &cuda::DeviceInfo::sharedBytesPerBlock,
                  &cuda::DeviceInfo::hasTensorCores> {};
template <> struct Wire<cuda::UnusableDevice>
    : WireMembers<cuda::UnusableDevice, &cuda::UnusableDevice::index, &cuda::UnusableDevice::name,
                  &cuda::UnusableDevice::reason> {};
template <> struct Wire<cuda::Platform>
    : WireMembers<cuda::Platform, &cuda::Platform::devices, &cuda::Platform::whyOff, &cuda::Platform::runtimeVersion,
                  &cuda::Platform::driverVersion, &cuda::Platform::unusable> {};
template <> struct Wire<opencl::DeviceType> : WireEnum<opencl::DeviceType::Cpu> {};
template <> struct Wire<opencl::DeviceInfo>
    : WireMembers<opencl::DeviceInfo, &opencl::DeviceInfo::index, &opencl::DeviceInfo::name, &opencl::DeviceInfo::type,
                  &opencl::DeviceInfo::platform, &opencl::DeviceInfo::driverVersion, &opencl::DeviceInfo::computeUnits,
                  &opencl::DeviceInfo::memoryBytes, &opencl::DeviceInfo::localBytes,
                  &opencl::DeviceInfo::sharesHostMemory, &opencl::DeviceInfo::pciBusId> {};
// clang-format on

template <>
struct Wire<SparseMatrix> {
    static Json pack(const SparseMatrix& matrix) {
        if (matrix.rows() == 0)
            return {};
        const SparseView view = matrix.view();
        return {{"columns", view.columns},
                {"starts", packBytes(std::span(view.starts, view.rows + 1))},
                {"indices", packBytes(std::span(view.indices, view.entries()))},
                {"values", packBytes(std::span(view.values, view.entries()))}};
    }

    static SparseMatrix unpack(const Json& json) {
        if (json.is_null())
            return {};
        const int columns = worker::unpack<int>(json, "columns");
        SparseMatrix::Entries entries{worker::unpack<std::vector<std::size_t>>(json, "starts"),
                                      worker::unpack<std::vector<int>>(json, "indices"),
                                      worker::unpack<std::vector<double>>(json, "values")};
        const auto& [starts, indices, values] = entries;
        expect(columns >= 0 && !starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
                   starts.back() == indices.size() && indices.size() == values.size() &&
                   std::ranges::all_of(indices, [&](int column) { return column >= 0 && column < columns; }),
               "sparse rows do not fit together");
        return {std::move(entries), columns};
    }
};

namespace {

/// How each checked type is laid out.
template <typename T>
struct Layout;

// clang-format off
template <> struct Layout<Message> : WireMembers<Message, &Message::parts, &Message::remedies> {};
template <> struct Layout<PhaseTimes>
    : WireMembers<PhaseTimes, &PhaseTimes::prepare, &PhaseTimes::upload, &PhaseTimes::compute, &PhaseTimes::download,
                  &PhaseTimes::endToEnd> {};
template <> struct Layout<Problem>
    : WireMembers<Problem, &Problem::description, &Problem::items, &Problem::bytes, &Problem::notes,
                  &Problem::training, &Problem::queries, &Problem::encoding, &Problem::split, &Problem::dropped,
                  &Problem::picture, &Problem::labelColumn, &Problem::queryOnlyFeatures, &Problem::withheld> {};
template <> struct Layout<Devices> : WireMembers<Devices, &Devices::cpu, &Devices::threads, &Devices::cuda> {};
template <> struct Layout<opencl::Platform>
    : WireMembers<opencl::Platform, &opencl::Platform::devices, &opencl::Platform::whyOff> {};
template <> struct Layout<SourceInfo>
    : WireMembers<SourceInfo, &SourceInfo::kind, &SourceInfo::name, &SourceInfo::detail, &SourceInfo::frames,
                  &SourceInfo::fps, &SourceInfo::decoders, &SourceInfo::notes> {};
// clang-format on

template <>
struct Layout<Output> : Wire<std::variant<std::monostate, Mask, Detections, Picture, Numbers, Labels>> {
    static Json pack(const Output& output) {
        return std::visit([](const auto& held) { return Wire::pack(held); }, output);
    }
    static Output unpack(const Json& json) {
        return match(
            Wire::unpack(json), [](std::monostate) -> Output { throw ProtocolError("an answer is empty"); },
            [](const auto& held) -> Output { return held; });
    }
};

/// A photograph is sent as the differences between neighbouring pixels, which compress far better. A mask
/// compresses better as it is.
template <>
struct Layout<Image> {
    static Json pack(const Image& given) {
        const Image image = given.onHost();
        const std::span pixels(image.data(), image.bytes());
        const bool differences =
            std::ranges::any_of(pixels, [](int value) { return value != 0 && value != 255; });
        Json bytes = packBytes(pixels);
        const std::size_t step = image.channels();
        std::uint8_t* packed = bytes.get_binary().data();
        if (differences)
            std::transform(pixels.begin() + step, pixels.end(), pixels.begin(), packed + step, std::minus());
        Json json{{"size", worker::pack(image.size())}, {"channels", step}, {"differences", differences}};
        json["pixels"] = std::move(bytes);
        return json;
    }

    static Image unpack(const Json& json) {
        const auto size = worker::unpack<Size>(json, "size");
        const int channels = worker::unpack<int>(json, "channels");
        const Json::binary_t& bytes = bytesIn(partOf(json, "pixels"));
        expect(!size.empty() && size.area() <= maxPixels && (channels == 1 || channels == 3) &&
                   std::cmp_equal(bytes.size(), size.area() * channels),
               "a picture has the wrong length");
        Image image(size, channels);
        std::uint8_t* pixels = image.data();
        std::ranges::copy(bytes, pixels);
        if (!worker::unpack<bool>(json, "differences"))
            return image;
        if (channels == 1)
            std::partial_sum(pixels, pixels + bytes.size(), pixels);
        else
            for (std::size_t at = channels, end = bytes.size(); at < end; ++at)
                pixels[at] += pixels[at - channels];
        return image;
    }
};

void checkParts(const auto& /*value*/) {}

void checkParts(const PhaseTimes& times) {
    constexpr double longestMs = 1e12;
    for (const double time : {times.prepare, times.upload, times.compute, times.download, times.endToEnd})
        expect(time >= 0 && time <= longestMs, "a time is out of range");
}

void checkParts(const SourceInfo& info) {
    expect(info.frames >= 0 && info.fps >= 0 && std::isfinite(info.fps), "an input's length is out of range");
}

void checkParts(const Encoding& encoding) {
    constexpr int mostFeatures = 1 << 30;
    const auto isColumn = [&](int column) {
        return column >= 0 && (encoding.columns.empty() || column < std::ssize(encoding.columns));
    };
    expect(encoding.unlisted >= 0 && encoding.unlisted <= mostFeatures &&
               (encoding.firstIndex == 0 || encoding.firstIndex == 1) &&
               (encoding.labelColumn == -1 || isColumn(encoding.labelColumn)) &&
               std::ranges::all_of(encoding.features, isColumn, &Feature::column) &&
               encoding.classes.labels.size() == encoding.classes.names.size() &&
               std::ranges::is_sorted(encoding.classes.labels),
           "the columns of a data set do not fit together");
}

void checkClasses(std::span<const int> labels, const Encoding& encoding, bool mayBeUnknown = false) {
    for (const int label : labels)
        expect(encoding.classes.indexOf(label) >= 0 || (mayBeUnknown && label == unknownLabel),
               "a label is of no class");
}

void checkParts(const Problem& problem) {
    checkParts(problem.encoding);
    const int columns = problem.withheld ? 0 : problem.dimensions();
    for (const Rows* rows : {&problem.training, &problem.queries}) {
        std::int64_t count = 0;
        for (const Size shape : {Size{rows->floats.columns(), rows->floats.rows()},
                                 Size{rows->doubles.columns(), rows->doubles.rows()},
                                 Size{rows->sparse.columns(), rows->sparse.rows()}}) {
            expect(shape.height == 0 || (count == 0 && shape.width == columns), "rows have the wrong width");
            count += shape.height;
        }
        expect((std::ssize(rows->labels) == count || (rows->labels.empty() && rows == &problem.queries)) &&
                   (rows->lines.empty() || std::ssize(rows->lines) == count),
               "rows and their labels differ in number");
        checkClasses(rows->labels, problem.encoding, rows == &problem.queries);
    }
    expect(problem.picture.empty() || problem.picture.area() == columns,
           "rows are not of their picture's size");
}

void checkBoxes(const Detections& found, const Box& region) {
    // A box may stick out of the picture a little, but not by more than the picture's own size.
    const int most = 2 * std::max(region.width, region.height);
    for (const Detection& item : found.items) {
        for (const int number : {item.box.x, item.box.y, item.box.width, item.box.height})
            expect(number >= -most && number <= most, "a box lies outside the picture");
        expect(item.label >= 0 && item.label < std::ssize(found.labels), "a box has an unknown label");
    }
}

void checkLabels(const Labels& labels, const Problem& problem) {
    const int queries = problem.queries.count();
    expect(std::ssize(labels.classes) == queries && labels.correct >= 0 && labels.correct <= labels.known &&
               labels.known <= std::ssize(problem.queries.labels),
           "the labels are not those of the queries");
    checkClasses(labels.classes, problem.encoding);
    if (const NearestRows* nearest = labels.nearest()) {
        const auto isRow = [&](int row) { return row >= 0 && row < problem.training.count(); };
        expect(nearest->rows.rows() == queries && nearest->distances.rows() == queries &&
                   nearest->rows.columns() == nearest->distances.columns() &&
                   std::ranges::all_of(nearest->rows.view().values(), isRow),
               "the neighbours are not those of the queries");
    }
    if (const TrainedModel* trained = labels.trained()) {
        checkParts(trained->encoding);
        checkClasses(trained->model.labels, trained->encoding);
        try {
            svm::validate(trained->model);
        } catch (const InputError& error) {
            throw ProtocolError(error.what());
        }
    }
}

} // namespace

template <typename T>
Json WireChecked<T>::pack(const T& value) {
    return Layout<T>::pack(value);
}

template <typename T>
T WireChecked<T>::unpack(const Json& json) {
    T value = Layout<T>::unpack(json);
    checkParts(value);
    return value;
}

template struct WireChecked<Image>;
template struct WireChecked<Message>;
template struct WireChecked<Output>;
template struct WireChecked<PhaseTimes>;
template struct WireChecked<Problem>;
template struct WireChecked<Devices>;
template struct WireChecked<opencl::Platform>;
template struct WireChecked<SourceInfo>;

void requireAnswerTo(const Input& input, const Algorithm& algorithm, const Output& output) {
    expect(std::holds_alternative<Labels>(output) == (algorithm.input == InputKind::Table),
           "an answer is of the wrong kind");
    const auto covers = [&](const Image& image) { return image.size() == input.region.size(); };
    match(
        output,
        [&](const Mask& mask) {
            expect(covers(mask.pixels) && mask.pixels.channels() == 1, "a mask has the wrong size");
        },
        [&](const Detections& found) { checkBoxes(found, input.region); },
        [&](const Picture& picture) { expect(covers(picture.pixels), "a picture has the wrong size"); },
        [&](const Numbers& numbers) { expect(!numbers.shape().empty(), "an answer has no numbers"); },
        [&](const Labels& labels) { checkLabels(labels, input.data.problem()); });
}

Json packError(const std::exception& error) {
    return {{"input", dynamic_cast<const InputError*>(&error) != nullptr}, {"message", pack(explain(error))}};
}

void throwPacked(const Json& error, const std::function<Message(Message)>& reword) {
    const Message message = reword(unpack<Message>(error, "message"));
    if (unpack<bool>(error, "input"))
        throw ParamError(message);
    throw UnavailableError(withFlags(message));
}

} // namespace framerace::worker
