#pragma once

#include "engine/live/truth_scorer.h"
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
    std::shared_ptr<const InputTruth> truth; ///< May be null, or of another input.
};

struct LegendEntry {
    QList<QRgb> colours; ///< One for a key, several for a scale.
    QString before;      ///< The low end of a scale.
    QString after;
};

struct BoxDifference {
    std::vector<Box> both; ///< Where side A has them.
    std::vector<Box> onlyOwn;
    std::vector<Box> onlyOther;
};

/// The visible part of a frame, pixel for pixel as it goes on the screen.
struct Rendering {
    RenderRequest request;
    QImage own;
    QImage other; ///< The far side of the wipe, if there is one.
    QList<LegendEntry> legend;
    QString summary; ///< Of the output.
    QString otherSummary;
    std::optional<BoxDifference> boxDifference;
};

/// Does all the work on whole images for the viewer. It goes by the kind of output, and is used on one
/// background thread at a time.
class SceneRenderer {
public:
    /// Throws Cancelled.
    Rendering render(const RenderRequest& request, std::stop_token stop = {});

private:
    void adopt(const RenderRequest& request, std::stop_token stop);
    void drawDifference(Rendering& rendering, const std::stop_token& stop) const;

    // What does not change under a slider, or under zoom and pan, is kept from call to call.
    RenderRequest m_last;
    QImage m_picture;
    QString m_summary;
    QString m_otherSummary;
    std::optional<BoxDifference> m_boxDifference;
    std::optional<ScalarMap> m_ownMap; ///< See mapOf().
    std::optional<ScalarMap> m_otherMap;
};

} // namespace framerace::ui
