// Every core, and every lane of its vector registers, keeps a total of its own. OpenMP adds them up at the
// end.

#include <framerace/kernel.h>

void run(const framerace::Call& call) {
    const auto* in = call.input<float>();
    double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (std::size_t i = 0; i < call.count; ++i)
        sum += in[i];
    *call.output<float>() = static_cast<float>(sum);
}
