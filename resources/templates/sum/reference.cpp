// The right answer. The total is a double: a float would stop growing at about 16 million.

#include <framerace/kernel.h>

void run(const framerace::Call& call) {
    const auto* in = call.input<float>();
    double sum = 0;
    for (std::size_t i = 0; i < call.count; ++i)
        sum += in[i];
    *call.output<float>() = static_cast<float>(sum);
}
