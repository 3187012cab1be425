#include "engine/support/host.h"

#include "engine/support/files.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <QLoggingCategory>
#include <malloc.h>
#include <opencv2/core/utils/logger.hpp>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace framerace {

std::string cpuName() {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (const auto colon = line.find(": "); line.starts_with("model name") && colon != std::string::npos)
            return line.substr(colon + 2);
    return "unknown CPU";
}

std::string withoutTrademarks(const std::string& name) {
    return QString::fromStdString(name).remove("(R)").remove("(TM)").simplified().toStdString();
}

namespace {

/// Drops what Qt says about a machine with no desktop, and about a bad TGA file, which we report ourselves.
void hideDesktopRemarks() {
    static const QtMessageHandler print =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
            for (const char* remark :
                 {"QStandardPaths: ", "This plugin does not support ", "Detected locale ", "QTgaHandler::"})
                if (message.startsWith(remark))
                    return;
            print(type, context, message);
        });
}

} // namespace

void configureProcess() {
    hideDesktopRemarks();
    std::signal(SIGXFSZ, SIG_IGN); // The write then fails, as on a full disk.
    // The C library reserves 64 MB of addresses for each thread's heap, so many threads would use up a limit.
    if (rlimit addresses{}; ::getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        ::mallopt(M_ARENA_MAX, 1);
    // Failures are reported with their cause; the libraries' own logs would only repeat them.
    QLoggingCategory::setFilterRules("qt.gui.imageio*=false\nqt.gui.icc=false\nqt.svg.warning=false");
    if (std::getenv("OPENCV_LOG_LEVEL") == nullptr)
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);

    if (const std::string plugins = installedPath("lib/framerace/qt-plugins");
        std::filesystem::exists(plugins))
        ::setenv("QT_PLUGIN_PATH", plugins.c_str(), 1);
    // The bundle's fontconfig would complain of a host's settings that are missing, or newer than itself.
    if (const std::string fonts = dataPath("fonts/fonts.conf"); std::filesystem::exists(fonts))
        ::setenv("FONTCONFIG_FILE", fonts.c_str(), 0);

    if (const char* limit = std::getenv("FRAMERACE_GPU_MEMORY_MB")) {
        const auto megabytes = toNumber<std::uint32_t>(limit);
        if (!megabytes)
            throw InputError(std::string("FRAMERACE_GPU_MEMORY_MB must be a whole number, not '") + limit +
                             "'");
        cuda::setMemoryLimit(std::size_t{*megabytes} << 20);
    }
}

} // namespace framerace
