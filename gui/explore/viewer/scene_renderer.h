#pragma once

#include "gui/explore/state/display_frame.h"
#include "gui/explore/state/setup.h"
#include "gui/explore/viewer/resample.h"

#include <QFont>
#include <QImage>

namespace framerace::ui {

struct RenderRequest {
    DisplayFramePtr display;
    Look look;
    Placement placement; ///< Of the picture, in device pixels.
    double pixelRatio = 1;
    QFont font;
};

struct LegendEntry {
    QList<QRgb> colours; ///< One for a key, several for a scale.
    QString before;      ///< The low end of a scale.
    QString after;
};

/// The visible part of a frame, pixel for pixel as it goes on the screen.
struct Rendering {
    RenderRequest request;
    QImage own;
    QImage other; ///< The far side of the wipe, if there is one.
    QList<LegendEntry> legend;
    QString summary; ///< Of the output.
};

/// Does all the work on whole images for the viewer. It goes by the kind of output, and is used on one
/// background thread at a time.
class SceneRenderer {
public:
    /// Throws Cancelled.
    Rendering render(const RenderRequest& request, std::stop_token stop = {});

private:
    void adopt(const RenderRequest& request, std::stop_token stop);

    // What does not change under a slider, or under zoom and pan, is kept from call to call.
    RenderRequest m_last;
    QImage m_picture;
    QString m_summary;
    std::optional<ScalarMap> m_ownMap; ///< See mapOf().
    std::optional<ScalarMap> m_otherMap;
};

} // namespace framerace::ui
