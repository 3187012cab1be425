#include "kernels/opencl/devices.h"

namespace framerace::opencl {

const Platform& platform() {
    static const Platform none{.whyOff =
                                   "this build has no OpenCL; install opencl-c-headers and build again"};
    return none;
}

double createContext(int index) {
    device(index);
    return 0;
}

} // namespace framerace::opencl
