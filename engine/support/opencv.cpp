#include "engine/support/opencv.h"

#include "kernels/core/thread_pool.h"

#include <opencv2/core/ocl.hpp>

#include <mutex>

namespace framerace {

void configureOpenCv(int threads) {
    // These two are per thread.
    cv::ocl::setUseOpenCL(false);
    cv::ipp::setUseIPP(false);

    static std::mutex mutex;
    static int current = 0;
    const int wanted = threads > 0 ? std::min(threads, availableThreads()) : availableThreads();
    const std::scoped_lock lock(mutex);
    if (wanted != (current == 0 ? cv::getNumThreads() : current))
        cv::setNumThreads(wanted);
    current = wanted;
}

} // namespace framerace
