#pragma once

// The OpenCL loader is opened on first use, so that the program starts without one.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace framerace::opencl {

#define FRAMERACE_OPENCL_FUNCTIONS(each)                                                                     \
    each(clBuildProgram) each(clCreateBuffer) each(clCreateCommandQueue) each(clCreateContext)               \
        each(clCreateKernel) each(clCreateProgramWithBinary) each(clCreateProgramWithSource)                 \
            each(clEnqueueFillBuffer) each(clEnqueueNDRangeKernel) each(clEnqueueReadBuffer)                 \
                each(clEnqueueWriteBuffer) each(clEnqueueWriteBufferRect) each(clFinish)                     \
                    each(clGetDeviceIDs) each(clGetDeviceInfo) each(clGetKernelWorkGroupInfo)                \
                        each(clGetPlatformIDs) each(clGetPlatformInfo) each(clGetProgramBuildInfo)           \
                            each(clGetProgramInfo) each(clReleaseCommandQueue) each(clReleaseKernel)         \
                                each(clReleaseMemObject) each(clReleaseProgram) each(clSetKernelArg)

struct Api {
#define FRAMERACE_DECLARE(name) decltype(&::name) name = nullptr; // NOLINT(bugprone-macro-parentheses)
    FRAMERACE_OPENCL_FUNCTIONS(FRAMERACE_DECLARE)
#undef FRAMERACE_DECLARE
};

/// Complete if platform() has devices.
const Api& api();

/// These take the index of a device, and throw UnavailableError if there is none.
cl_device_id handleOf(int index);
/// One for each device, kept until the process ends.
cl_context contextOf(int index);

/// Throws UnavailableError if `status` is a failure. `action` completes "... failed while".
void check(cl_int status, int index, const char* action);

} // namespace framerace::opencl
