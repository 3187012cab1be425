#include "engine/custom/contender.h"

#include "engine/custom/answers.h"
#include "engine/custom/plausibility.h"
#include "engine/custom/stage.h"
#include "engine/support/opencv.h"
#include "engine/support/random.h"

#include <QHashFunctions>
#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include <cmath>
#include <cstring>

namespace framerace::custom {

namespace {

/// An input as the code gets it: in rows without padding, and with the channels that the manifest names.
class PackedInput {
public:
    std::span<std::uint8_t> bytes() const { return {m_storage.get(), m_bytes}; }
    Size size() const { return m_size; }

    /// Returns false if it held just that already.
    bool take(const Operand& operand, Takes kind, Processor& processor) {
        if (kind == Takes::Numbers) {
            const Matrix<float>& numbers = operand.data.array().numbers;
            return takeRows(reinterpret_cast<const std::uint8_t*>(numbers.data()),
                            {numbers.columns(), numbers.rows()}, sizeof(float),
                            numbers.columns() * sizeof(float), processor.kindOf(numbers.data()));
        }
        ImageView view = operand.image;
        const Image fetched = view.gpu != noGpu ? Image::copyOf(view) : Image();
        const HostMemory memory = fetched.empty() ? processor.kindOf(view.data) : HostMemory::Pinned;
        view = fetched.empty() ? view : fetched.view();
        if (const int channels = kind == Takes::Color ? 3 : 1; view.channels != channels) {
            cv::cvtColor(toMat(view), m_converted, channels == 1 ? cv::COLOR_BGR2GRAY : cv::COLOR_GRAY2BGR);
            view = toView(m_converted);
        }
        return takeRows(view.data, view.size(), view.channels, view.stride, memory);
    }

    /// Another input of the same size and range, for which nearly every algorithm has another answer.
    void takeVariantOf(const PackedInput& other, Takes kind) {
        resize(other.m_size, other.m_bytes, HostMemory::Pageable);
        const auto reverse = [&]<typename T>(T (*change)(T)) {
            const std::span from(reinterpret_cast<const T*>(other.m_storage.get()), m_bytes / sizeof(T));
            std::transform(from.rbegin(), from.rend(), reinterpret_cast<T*>(m_storage.get()), change);
        };
        if (kind == Takes::Numbers)
            reverse(+[](float value) { return value * 0.5F + 0.25F; });
        else
            reverse(+[](std::uint8_t value) { return static_cast<std::uint8_t>(255 - value + value / 8); });
    }

    /// Flips a low bit of one element, which leaves the work the same. Doing it again undoes it.
    void flip(std::uint64_t serial, Takes kind) {
        const std::size_t elementBytes = kind == Takes::Numbers ? sizeof(float) : 1;
        m_storage.get()[mixBits(serial) % (m_bytes / elementBytes) * elementBytes] ^= 1;
    }

private:
    bool resize(Size size, std::size_t bytes, HostMemory memory) {
        const bool moves = bytes > m_capacity || memory != m_memory;
        if (moves) {
            m_capacity = 0;
            m_storage = allocateHost(bytes, memory, "a copy of the input");
            m_capacity = bytes;
            m_memory = memory;
        }
        m_bytes = bytes;
        return std::exchange(m_size, size) != size || moves;
    }

    bool takeRows(const std::uint8_t* first, Size size, std::size_t elementBytes, std::size_t stride,
                  HostMemory memory) {
        const std::size_t rowBytes = size.width * elementBytes;
        bool changed = resize(size, rowBytes * size.height, memory);
        for (int y = 0; y < size.height; ++y) {
            std::uint8_t* row = m_storage.get() + y * rowBytes;
            changed = changed || std::memcmp(row, first + y * stride, rowBytes) != 0;
            if (changed)
                std::memcpy(row, first + y * stride, rowBytes);
        }
        return changed;
    }

    std::shared_ptr<std::uint8_t> m_storage;
    std::size_t m_capacity = 0;
    std::size_t m_bytes = 0;
    HostMemory m_memory = HostMemory::Pageable;
    Size m_size;
    cv::Mat m_converted;
};

void runWhole(Stage& stage, const PackedInput& input, const std::stop_token& stop) {
    stage.arm(input.bytes(), input.size());
    stage.upload();
    stage.call(stop);
    stage.download();
}

/// The reference's answer. The last one is kept, since every contender asks for the same in turn.
Output answerOfReference(const ProjectPtr& project, const PackedInput& input, const Params& params,
                         const std::stop_token& stop) {
    Params work;
    for (const ParamSpec& spec : project->manifest.params)
        work.set(spec.id, params.at(spec.id));
    const std::tuple key(project, work, input.size(),
                         qHashBits(input.bytes().data(), input.bytes().size(), 1));
    static std::mutex mutex;
    static std::optional<std::pair<std::remove_const_t<decltype(key)>, Output>> last;
    const std::scoped_lock lock(mutex);
    if (!last || last->first != key) {
        last.reset();
        Stage stage(project, referenceName, {}, true);
        stage.configure(params, stop);
        runWhole(stage, input, stop);
        last.emplace(key, finishedAnswer(project->manifest, stage.rawAnswer()));
    }
    return last->second;
}

class Contender final : public Backend {
public:
    Contender(const ProjectPtr& project, const std::string& file, const Resources& resources, bool guarded)
        : m_project(project),
          m_manifest(project->manifest),
          m_isReference(file == referenceName),
          m_guarded(guarded),
          m_stage(project, file, resources, guarded) {}

    void prepare(const Operand& operand, const Params& params, const Control& control) override {
        m_unchecked = false;
        m_stage.configure(params, control.stop);
        undoFlip();
        const bool newInput = m_input.take(operand, m_manifest.input, m_stage.processor());
        if (std::exchange(m_params, params) != params || newInput) {
            m_first.reset();
            m_flaw.clear();
            m_audited.reset();
            m_shortestMs = INFINITY;
        } else if (m_audited && m_flaw.empty() && !m_isReference) {
            // The same input again is being timed, so code that remembers its last input must not profit.
            runWhole(m_stage, m_variant, control.stop);
        }
        m_stage.arm(m_input.bytes(), m_input.size());
    }

    void upload() override { m_stage.upload(); }

    void compute(std::stop_token stop) override {
        throwIfStopped(stop);
        m_unchecked = false;
        m_answer.reset();
        const auto start = Clock::now();
        m_stage.call(stop);
        m_shortestMs = std::min(m_shortestMs, millisecondsBetween(start, Clock::now()));
        m_unchecked = true;
    }

    void download() override { m_stage.download(); }
    Traffic traffic() const override { return m_stage.traffic(); }
    Output output() const override { return finishedAnswer(m_manifest, answer()); }

    void renew() override {
        static std::atomic<std::uint64_t> serial = 0;
        // Until there is a first answer to hold later ones to, the input stays as it is.
        if (!m_flipped)
            checkLastCall();
        undoFlip();
        if (m_guarded && m_first) {
            m_flipped = ++serial;
            m_input.flip(*m_flipped, m_manifest.input);
        }
        m_unchecked = false;
        m_stage.arm(m_input.bytes(), m_input.size());
    }

    void audit(Audit depth, const std::stop_token& stop) override {
        checkLastCall();
        undoFlip();
        if (!m_guarded || !m_first || m_audited >= depth)
            return;
        m_variant.takeVariantOf(m_input, m_manifest.input);
        repeat(1, stop);
        if (!m_isReference && m_flaw.empty()) {
            const std::string onVariant = tryVariant(depth, stop);
            constexpr int mostRepeats = 5;
            repeat(mostRepeats, stop);
            note(onVariant); // What the repeats show is nearer to the cause.
        }
        m_audited = depth;
    }

    std::string flaw() override {
        checkLastCall();
        if (m_guarded && m_first && m_manifest.readsAllInput && m_flaw.empty())
            m_flaw =
                whyTooQuick(m_shortestMs, m_input.bytes().size() + answerBytes(m_manifest, m_input.size()),
                            m_stage.gpu());
        return m_flaw;
    }

private:
    const Output& answer() const {
        if (!m_answer)
            m_answer = m_stage.rawAnswer();
        return *m_answer;
    }

    void note(const std::string& flaw) {
        if (m_flaw.empty())
            m_flaw = flaw;
    }

    void undoFlip() {
        if (m_flipped)
            m_input.flip(*std::exchange(m_flipped, std::nullopt), m_manifest.input);
    }

    void checkLastCall() {
        if (!std::exchange(m_unchecked, false) || !m_guarded)
            return;
        note(m_stage.trespass());
        note(flawOf(answer()));
        if (m_flipped)
            return;
        if (m_first)
            return note(flawOf(m_manifest, *m_first, answer()));
        m_first = answer();
        m_firstPoison = m_stage.poison();
    }

    /// Only quick work is repeated more than once.
    void repeat(int most, const std::stop_token& stop) {
        constexpr double budgetMs = 10;
        const auto start = Clock::now();
        for (int call = 0; call < most && m_flaw.empty(); ++call) {
            m_stage.arm(m_input.bytes(), m_input.size());
            if (call == 0 && m_stage.poison() == m_firstPoison) // Only the other shows what is not written.
                m_stage.arm(m_input.bytes(), m_input.size());
            process(stop);
            checkLastCall();
            if (millisecondsBetween(start, Clock::now()) > budgetMs)
                break;
        }
    }

    /// The same buffers get other contents, which shows an answer that was kept from an earlier call.
    std::string tryVariant(Audit depth, const std::stop_token& stop) {
        constexpr std::int64_t smallInput = 1 << 16;
        runWhole(m_stage, m_variant, stop);
        const Output raw = m_stage.rawAnswer();
        note(m_stage.trespass());
        const bool unmoved = compareWithin(0, *m_first, raw).identical();
        if (!unmoved && depth == Audit::Quick && m_input.size().area() > smallInput)
            return "";
        const Agreement agreement =
            compareWithin(m_manifest.tolerance, answerOfReference(m_project, m_variant, m_params, stop),
                          finishedAnswer(m_manifest, raw));
        if (agreement.identical())
            return "";
        return unmoved ? "it gives the same answer for another input, as if it kept that of an earlier call"
                       : "on a second input, " + agreement.detail;
    }

    ProjectPtr m_project;
    const Manifest& m_manifest;
    bool m_isReference;
    bool m_guarded;
    Stage m_stage;

    Params m_params;
    PackedInput m_input;
    PackedInput m_variant;
    std::optional<std::uint64_t> m_flipped; ///< What renew() has changed in the input.

    bool m_unchecked = false;               ///< The last call has not been looked at yet.
    mutable std::optional<Output> m_answer; ///< The raw one of the last call.
    std::optional<Output> m_first;          ///< The raw answer of the first call on this input.
    std::uint8_t m_firstPoison = 0;
    std::optional<Audit> m_audited;
    double m_shortestMs = INFINITY; ///< Of the calls on this input.
    std::string m_flaw;
};

} // namespace

std::unique_ptr<Backend> createContender(const ProjectPtr& project, const std::string& file,
                                         const Resources& resources, bool guarded) {
    return std::make_unique<Contender>(project, file, resources, guarded);
}

} // namespace framerace::custom
