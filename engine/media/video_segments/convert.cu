#include "engine/media/video_segments/convert.h"

namespace framerace::video {

namespace {

template <int Channels>
__global__ void convertKernel(YuvPlanes planes, YuvMatrix matrix, Orientation orientation,
                              std::uint8_t* picture) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (const Size size = orientation.apply(planes.size); x < size.width && y < size.height)
        convertPixel<Channels>(planes, matrix, orientation, x, y, picture);
}

} // namespace

void convertOnGpu(const YuvPlanes& planes, const YuvMatrix& matrix, Orientation orientation, Image& picture,
                  const cuda::Stream& stream) {
    const dim3 block(32, 8);
    const dim3 grid(divUp<unsigned>(picture.width(), block.x), divUp<unsigned>(picture.height(), block.y));
    const auto kernel = picture.channels() == 1 ? convertKernel<1> : convertKernel<3>;
    kernel<<<grid, block, 0, stream.get()>>>(planes, matrix, orientation, picture.data());
    cuda::checkLaunch("converting a frame from YUV");
}

} // namespace framerace::video
