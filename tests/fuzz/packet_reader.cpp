#include "engine/data/confusion.h"
#include "engine/data/model_file.h"
#include "engine/run/report.h"
#include "engine/worker/link/values.h"
#include "tests/fuzz/readers.h"

namespace framerace::test {

namespace {

using worker::unpack;

/// An answer that is accepted can be put in words and written.
void useAnswer(const Json& packet) {
    Algorithm algorithm;
    Result result{.input = {.region = {0, 0, 8, 6}}, .output = unpack<Output>(packet, "output")};
    if (packet.contains("problem")) {
        algorithm.input = InputKind::Table;
        result.input.data = unpack<Problem>(packet, "problem");
    }
    worker::requireAnswerTo(result.input, algorithm, result.output);
    summarise(result.output);
    toJsonLine(result);
    toCsvRows(result);
    if (const auto* labels = std::get_if<Labels>(&result.output)) {
        Confusion(result.input.data.problem(), *labels).toCsv();
        if (labels->trained() != nullptr)
            formatModelFile(*labels->trained());
    }
}

template <typename T>
void readIfThere(const Json& packet, const char* key) {
    if (packet.contains(key))
        unpack<T>(packet, key);
}

} // namespace

void readPacket(std::string_view bytes) {
    try {
        const Json packet = worker::decodePacket(bytes, 1 << 20);
        readIfThere<Devices>(packet, "devices");
        readIfThere<opencl::Platform>(packet, "opencl");
        readIfThere<SourceInfo>(packet, "info");
        readIfThere<PhaseTimes>(packet, "times");
        readIfThere<Image>(packet, "pixels");
        if (packet.contains("message"))
            withFlags(unpack<Message>(packet, "message"));
        if (packet.contains("output"))
            useAnswer(packet);
    } catch (const worker::ProtocolError& error) {
        throw InputError(error.what());
    }
}

} // namespace framerace::test
