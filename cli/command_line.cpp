#include "cli/command_line.h"

#include "cli/command.h"
#include "cli/own_algorithm.h"
#include "engine/media/camera_address.h"
#include "engine/model/preset.h"
#include "engine/support/host.h"
#include "engine/worker/link/digest.h"
#include "gui/application.h"
#include "kernels/core/error.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <semaphore.h>

#include <csignal>
#include <filesystem>
#include <thread>

namespace framerace::cli {

namespace {

/// Turns the first Ctrl-C or SIGTERM into a stop request; a second ends the process at once.
class Interruption {
public:
    Interruption() {
        ::sem_init(&signalled, 0, 0);
        struct sigaction action {};
        action.sa_handler = [](int) { ::sem_post(&signalled); };
        action.sa_flags = SA_RESETHAND | SA_RESTART;
        ::sigaction(SIGINT, &action, nullptr);
        ::sigaction(SIGTERM, &action, nullptr);
        m_watcher = std::jthread([this] {
            while (::sem_wait(&signalled) != 0) {
            }
            m_stop.request_stop();
        });
    }
    ~Interruption() { ::sem_post(&signalled); }

    std::stop_token token() const { return m_stop.get_token(); }

private:
    static inline sem_t signalled;
    std::stop_source m_stop;
    std::jthread m_watcher;
};

int openWindow(int argc, char** argv, const Catalog& catalog, const std::string& file) {
    // A bare word that names nothing is more likely a mistyped subcommand than a file.
    std::error_code ignored;
    if (!file.empty() && file.find_first_of("/.:") == std::string::npos && !looksLikePreset(file) &&
        !std::filesystem::exists(file, ignored))
        throw InputError(fmt::format("'{}' is not a subcommand, preset or file; see framerace --help", file));
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            [](const char* name) {
                                const char* value = std::getenv(name);
                                return value == nullptr || *value == '\0';
                            }))
        throw UnavailableError(
            "there is no display for the window; the subcommands need none, see framerace --help");
    return runWindow(argc, argv, catalog, file);
}

int dispatch(int argc, char** argv, const Catalog& catalog) {
    configureProcess();
    // A client starts these, so --help leaves them out.
    if (argc > 1 && std::string_view(argv[1]) == "--worker")
        serveAsWorker(catalog, argc > 2 && std::string_view(argv[2]) == "--isolated");
    if (argc > 1 && std::string_view(argv[1]) == "--worker-id") {
        print(worker::buildId() + "\n");
        return Fine;
    }

    CLI::App app("Framerace: does the GPU pay off here, by how much, and is the answer still the same?",
                 "framerace");
    app.set_version_flag("--version", "framerace " FRAMERACE_VERSION);
    app.get_formatter()->column_width(34);
    app.require_subcommand(0, 1);
    std::string file;
    app.add_option("file", file, "An image, video, folder, data set, preset or result file for the window");

    const bool completing = argc > 1 && std::string_view(argv[1]) == "--complete";
    const std::unique_ptr<Catalog> own =
        catalogOfFolderIn({argv + (completing ? 2 : 1), argv + argc}, catalog);
    Action action;
    addInfoCommands(app, catalog, action);
    addNewCommand(app, action);
    addRunCommands(app, own ? *own : catalog, action);
    addTrainCommand(app, catalog, action);
    addBenchCommands(app, own ? *own : catalog, action);
    addTuneCommand(app, catalog, action);
    // These two serve the installer and the shell, so --help leaves them out.
    if (const std::string_view first = argc > 1 ? argv[1] : "";
        first == "--man-page" || first == "--complete") {
        print(first == "--man-page" ? manPageOf(app, catalog)
                                    : completionsOf(app, catalog, {argv + 2, argv + argc}));
        return Fine;
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        throw InputError(fmt::format("{}; see framerace {}--help", error.what(),
                                     chosen.empty() ? "" : chosen.front()->get_name() + " "));
    }
    if (!action)
        return openWindow(argc, argv, catalog, file);
    if (!file.empty())
        throw InputError(fmt::format("'{}' was not expected; see framerace --help", file));
    std::signal(SIGPIPE, SIG_IGN); // It would leave unfinished outputs behind.
    const Interruption interruption;
    const int status = action(interruption.token());
    print(""); // Flushes, so that a full disk is an error.
    return status;
}

int statusFor(const std::exception& error) {
    if (dynamic_cast<const Cancelled*>(&error) != nullptr)
        return Interrupted;
    return dynamic_cast<const InputError*>(&error) != nullptr ? BadInput : Unavailable;
}

} // namespace

int runCommandLine(int argc, char** argv, const Catalog& catalog) {
    try {
        // From here on, no argument holds a camera's password.
        std::vector<std::string> arguments(argv, argv + argc);
        std::vector<char*> pointers(argc + 1);
        for (int at = 0; at < argc; ++at) {
            arguments[at] = admitAddress(arguments[at]);
            pointers[at] = arguments[at].data();
        }
        return dispatch(argc, pointers.data(), catalog);
    } catch (const PipeClosed&) {
        return Unheard;
    } catch (const std::exception& error) {
        report(messageOf(error));
        return statusFor(error);
    }
}

} // namespace framerace::cli
