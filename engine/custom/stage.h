#pragma once

#include "engine/custom/banded_buffer.h"
#include "engine/custom/library.h"
#include "engine/model/output.h"

#define FRAMERACE_LOADER
#include <framerace/kernel.h>

#include <deque>
#include <span>

namespace framerace::custom {

/// The buffers on which one source file is called, and the checks on them.
class Stage final : private Call::Services {
public:
    /// Without `guarded`, the buffers have no bands. Throws UnavailableError.
    Stage(ProjectPtr project, std::string file, Resources resources, bool guarded);

    Processor& processor() const { return *m_processor; }
    bool onGpu() const { return isGpuFile(m_file); }
    int gpu() const { return onGpu() ? m_resources.gpus.front() : noGpu; }

    /// Loads the code that the macros among the parameters ask for. Throws as Library::load() does.
    void configure(const Params& params, const std::stop_token& stop);
    /// Sizes the buffers for the input, poisons them, and readies the code for this thread. `input` stays
    /// valid until the next arm(). On the CPU it is copied in now, since that is no phase of the work.
    void arm(std::span<const std::uint8_t> input, Size size);

    std::uint8_t poison() const { return m_poison; }

    void upload();
    void call(const std::stop_token& stop);
    void download();

    /// These two need a download().
    Output rawAnswer() const;
    /// What the calls since arm() have done to memory that is not theirs, or "".
    std::string trespass() const;

    Traffic traffic() const;

private:
    void* scratch(std::size_t elements, std::size_t elementBytes) override;
    int integer(const char* id) override { return value<int>(id, "integer"); }
    double real(const char* id) override { return value<double>(id, "real"); }
    bool flag(const char* id) override { return value<bool>(id, "flag"); }
    const char* choice(const char* id) override { return value<std::string>(id, "choice").c_str(); }

    /// The value in the bands of the input, which is buffer 0, or of a scratch buffer.
    std::uint8_t markOf(std::size_t buffer) const;

    template <typename T>
    const T& value(const char* id, const char* type) const;

    ProjectPtr m_project;
    std::string m_file;
    Resources m_resources;
    bool m_guarded;
    std::unique_ptr<Processor> m_processor;

    Params m_params;
    Library* m_library = nullptr;

    const std::uint8_t* m_source = nullptr;
    Size m_size;
    unsigned m_armings = 0;
    std::uint8_t m_poison = 0;
    BandedBuffer m_input;
    BandedBuffer m_output;
    std::shared_ptr<std::uint8_t> m_downloaded;
    std::size_t m_downloadCapacity = 0;

    std::mutex m_scratchMutex;
    std::deque<BandedBuffer> m_scratch;
    std::size_t m_scratchUsed = 0;
};

} // namespace framerace::custom
