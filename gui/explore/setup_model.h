#pragma once

#include "gui/explore/setup.h"

#include <QObject>

class QUndoStack;

namespace framerace::ui {

/// The one owner of the Explore tab's state. Panels change it through these members and redraw on its
/// signals. Changes of algorithm and parameters can be undone.
class SetupModel : public QObject {
    Q_OBJECT
public:
    /// Starts with the first algorithm on its sample.
    SetupModel();

    const Setup& setup() const { return m_setup; }
    const Job& job() const { return m_setup.job; }
    const Algorithm& algorithm() const;
    const Look& look() const { return m_look; }
    QUndoStack* history() const { return m_history; }

    /// Brings back the parameters that the algorithm last had.
    void setAlgorithm(const std::string& id);
    /// `continuing` joins this change to the last one, so that one drag of a slider is one step to undo.
    void setParam(const std::string& id, const ParamValue& value, bool continuing = false);
    void resetParams();
    /// Replaces everything, as a preset does.
    void load(const Setup& setup);

    /// Another input starts with no region and at its own size.
    void setInput(const std::string& input);
    void setInput(const std::string& input, const Framing& framing);
    void setRegion(const std::optional<Box>& region);
    /// Keeps the region on the same part of a picture that is `pictureWidth` wide.
    void setMirror(bool mirror, int pictureWidth);

    void setBackend(const std::string& backend);
    void setResources(const Resources& resources);
    void setRace(bool race);
    void setView(const std::string& view);
    /// An empty id ends the comparison.
    void compareWithBackend(const std::string& backend);
    void pinParams();

    void setLook(const Look& look);

Q_SIGNALS:
    void changed();
    void lookChanged();

private:
    class Step;
    void push(const std::string& algorithm, const Params& params, bool continuing = false);
    void apply(const std::string& algorithm, const Params& params);
    void edit(const std::function<void(Setup&)>& change);

    Setup m_setup;
    Look m_look;
    std::map<std::string, Params> m_lastParams;
    QUndoStack* m_history;
};

} // namespace framerace::ui
