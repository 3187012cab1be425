#pragma once

// Compiling a user's files. Running a job compiles what it needs by itself, so build() is for those who want
// the compiler's findings, or want all files compiled side by side beforehand.

#include "engine/model/job.h"

namespace framerace::custom {

enum class Severity { Error, Warning, Note };

struct Diagnostic {
    Severity severity = Severity::Error;
    /// A name in Algorithm::sources, or the full path of a header from elsewhere. The linker's errors have
    /// the name of the file that was being built.
    std::string file;
    int line = 0;   ///< From 1; 0 if the compiler names none.
    int column = 0; ///< Likewise.
    std::string text;

    bool operator==(const Diagnostic&) const = default;
};

/// What one __global__ function needs, as the assembler reports it.
struct KernelResources {
    std::string name; ///< Demangled, without its parameters.
    int registers = 0;
    int sharedBytes = 0; ///< Only what is declared with a fixed size.
    int stackBytes = 0;
    int spillStoreBytes = 0;
    int spillLoadBytes = 0;

    bool operator==(const KernelResources&) const = default;
};

enum class BuildStatus { Built, Failed, NoCompiler };

struct FileBuild {
    std::string file;
    std::string backend;
    BuildStatus status = BuildStatus::Failed;
    std::string
        problem; ///< Unless it is built: one line with the first error, or the compiler that is missing.
    std::vector<Diagnostic> diagnostics;
    std::string log; ///< What the compiler printed, without the assembler's statistics.
    std::vector<KernelResources> kernels;
    std::string architecture; ///< Of a .cu file, such as "sm_86".
    /// Of everything that went into it. Builds with the same key are the same, as when a file does not use
    /// the macro in which two settings differ.
    std::string key;
    bool cached = false; ///< No compiler ran for this call.
    double milliseconds = 0;
};

/// Compiles the files of `backends`, or all if it is empty, side by side on the job's host and with the job's
/// values of the tuning macros. Runs none of the user's code. Files that were compiled before come from the
/// cache. Any number of threads may call it at once: each machine runs at most one compiler for each core.
/// A file that does not compile is a result, not an error. Throws Cancelled, or UnavailableError for a lost
/// host.
std::vector<FileBuild> build(const Job& job, const std::vector<std::string>& backends = {},
                             std::stop_token stop = {});

} // namespace framerace::custom
