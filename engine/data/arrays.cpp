#include "engine/data/arrays.h"

#include "engine/support/random.h"
#include "engine/support/text.h"
#include "kernels/core/portable.h"
#include "kernels/primitives/arrays.h"

namespace framerace {

namespace {

Matrix<float> randomNumbers(int count, HostMemory memory, const std::stop_token& stop) {
    Matrix<float> numbers(1, count, memory);
    const auto fill = [&](int index, int /*worker*/) {
        const primitives::Block block(index, count);
        for (std::size_t at = block.first; at < block.first + block.count; ++at)
            numbers.data()[at] = randomFloat(0, at);
    };
    ThreadPool().forEach(primitives::Block::countFor(count), fill, stop);
    return numbers;
}

Matrix<float> grayValues(const ImageView& image, HostMemory memory, const std::stop_token& stop) {
    Matrix<float> numbers(image.height, image.width, memory);
    const auto fill = [&](int y, int /*worker*/) {
        const std::uint8_t* pixel = image.row(y);
        for (int x = 0; x < image.width; ++x, pixel += image.channels)
            numbers.row(y)[x] = image.channels < 3 ? pixel[0] : grayOf(pixel[0], pixel[1], pixel[2]);
    };
    ThreadPool().forEach(image.height, fill, stop);
    return numbers;
}

Data loadArray(const DataRequest& request, const Params& params) {
    const ImageView& image = request.image;
    Array array;
    array.numbers = image.empty() ? randomNumbers(params.integer(countParam), request.memory, request.stop)
                                  : grayValues(image, request.memory, request.stop);
    array.items = static_cast<std::int64_t>(array.numbers.size());
    array.bytes = array.numbers.bytes();
    array.description = image.empty() ? counted(array.items, "random number", "random numbers")
                                      : counted(array.items, "gray value", "gray values");
    return array;
}

} // namespace

void takeNumbers(Algorithm& algorithm) {
    algorithm.sample = generatedInput;
    algorithm.params.insert(algorithm.params.begin(),
                            {.id = countParam,
                             .label = "Elements",
                             .help =
                                 "How many random numbers from 0 to 1 the input 'random' holds. A picture "
                                 "gives its gray values instead.",
                             .defaultValue = 1 << 20,
                             .min = 1,
                             .max = 1 << 30,
                             .sliderMax = 1 << 26,
                             .logarithmic = true,
                             .singular = "element"});
    algorithm.input = InputKind::Numbers;
    algorithm.loadData = loadArray;
    algorithm.dataParams = {countParam};
    algorithm.items = "elements";
    algorithm.generatedSweep = {countParam};
    algorithm.worksOnGray = [](const Params&) { return true; };
}

} // namespace framerace
