#pragma once

#include "engine/model/catalog.h"
#include "engine/model/host.h"

#include <stop_token>

namespace CLI {
class App;
}

namespace framerace::cli {

/// --on and --via.
class HostFlags {
public:
    /// Registers the flags, which store into this object.
    void addTo(CLI::App& command);
    /// The host that they name, connected; null if they name none.
    std::shared_ptr<Host> connect(const std::stop_token& stop) const;

private:
    std::optional<std::string> m_on;
    std::optional<std::string> m_via;
};

/// `framerace --worker`.
[[noreturn]] void serveAsWorker(const Catalog& catalog, bool isolated);

} // namespace framerace::cli
