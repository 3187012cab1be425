#pragma once

#include "gui/explore/state/host_model.h"

#include <QComboBox>

namespace framerace::ui {

/// Chooses the machine that the work runs on, and shows ssh's prompts.
class HostPicker : public QComboBox {
public:
    explicit HostPicker(HostModel& hosts);

private:
    void fill();
    void pick(int index);
    void askForRoute();
    void askForFile();
    void showPrompt(const QString& prompt, const HostModel::Answer& answer);

    HostModel& m_hosts;
    std::vector<Route> m_routes; ///< Of the first entries.
    bool m_connected = false;
};

} // namespace framerace::ui
