#pragma once

// Whether a job is large enough to repay starting a GPU. Finding out loads no driver.

#include "engine/media/source.h"
#include "engine/run/runner.h"

namespace framerace {

/// About what loading the driver and creating a context take.
inline constexpr double gpuStartMs = 500;

/// True if the job leaves the choice between the CPU and a GPU to "auto", and asks for a GPU in no other way.
bool leavesGpuOpen(const Job& job);

/// True if the system shows the device of an NVIDIA driver. It serves only to decide what is worth saying.
bool seemsToHaveGpu();

/// Starts the job's GPUs, and returns the id of the back end for them; "" if there is none that can run.
std::string startGpus(const Job& job);

/// The time that the CPU would spend on decoding a video's frame of this size, when all its threads are
/// busy. It is 0 if the job keeps decoding on the CPU anyway.
double estimateDecodingMs(const Job& job, Size size);

/// The same for the algorithm's work on a frame. It times one thread on a part of the frame, by that
/// thread's own clock, so decoders that run meanwhile do not distort it.
double estimateComputingMs(const Job& job, const Frame& frame, const std::stop_token& stop);

/// Runs a single item, whose cost cannot be sampled. It begins on the CPU. If that takes long, the GPU is
/// started meanwhile and takes over once it is ready.
Result runWhereSooner(Runner& runner, Job job, const Frame& frame, const std::stop_token& stop);

} // namespace framerace
