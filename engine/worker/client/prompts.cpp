#include "engine/worker/client/prompts.h"

#include "engine/support/files.h"
#include "engine/worker/link/stream.h"
#include "kernels/core/error.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace framerace::worker {

namespace {

/// It is open for both reading and writing, so that neither side waits to open it.
Stream makeNamedPipe(const QTemporaryDir& folder, const char* name) {
    const std::string path = folder.filePath(name).toStdString();
    const int descriptor = folder.isValid() && ::mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0
                               ? ::open(path.c_str(), O_RDWR | O_CLOEXEC)
                               : -1;
    if (descriptor < 0)
        throw UnavailableError("ssh's prompts need a temporary folder: " +
                               std::generic_category().message(errno));
    return Stream(descriptor);
}

} // namespace

Prompts::Prompts(const Listener& listener) {
    const auto relay = [ask = listener.ask](const std::stop_token& stop, Stream prompts, Stream answers) {
        try {
            while (const auto prompt = prompts.readUntil('\0', stop)) {
                const auto answer = ask(*prompt, stop);
                answers.write(answer ? '+' + answer->substr(0, answer->find('\n')) + '\n' : "-\n", {});
            }
        } catch (const Cancelled&) {
            return;
        }
    };
    m_thread = std::jthread(relay, makeNamedPipe(m_folder, "prompt"), makeNamedPipe(m_folder, "answer"));
}

std::vector<std::string> Prompts::variables() const {
    return {"SSH_ASKPASS=" + dataPath("worker/askpass.sh"), "SSH_ASKPASS_REQUIRE=force",
            "FRAMERACE_PROMPTS=" + m_folder.path().toStdString()};
}

} // namespace framerace::worker
