#pragma once

#include "gui/explore/state/setup.h"

#include <QObject>

class QUndoStack;

namespace framerace::ui {

/// The one owner of the Explore tab's state. Panels change it through these members and redraw on its
/// signals. Changes of algorithm and parameters can be undone.
class SetupModel : public QObject {
    Q_OBJECT
public:
    /// Starts with the first algorithm on its sample.
    explicit SetupModel(const Catalog& catalog);

    const Catalog& catalog() const { return m_catalog; }

    const Setup& setup() const { return m_setup; }
    const Job& job() const { return m_setup.job; }
    const Algorithm& algorithm() const { return *job().algorithm; }
    /// False for a data set or the generated input.
    bool hasPicture() const;
    const Look& look() const { return m_look; }
    QUndoStack* history() const { return m_history; }

    /// Brings back the parameters that the algorithm last had, but classifiers hand on how they read their
    /// data. Going between pictures and data sets also brings back the last input of that kind.
    void setAlgorithm(const std::string& id);
    const std::map<AlgorithmPtr, Params>& lastParams() const { return m_lastParams; }
    void setLastParams(const AlgorithmPtr& algorithm, const Params& params) {
        m_lastParams[algorithm] = params;
    }
    /// Unless the algorithm takes that kind of input, goes to the last one that did.
    void takeDataSets(bool dataSets);
    /// Starts afresh, for `input`, the parameters that tell how a data set is read, but for the files.
    void resetDataParams(const std::string& input);
    /// `continuing` joins this change to the last one, so that one drag of a slider is one step to undo.
    /// Giving a parameter resets those that it replaces.
    void setParam(const std::string& id, const ParamValue& value, bool continuing = false);
    void resetParams();
    /// Puts a new version in the place of the current algorithm, and keeps what still applies.
    void revise(const AlgorithmPtr& version);
    /// Replaces everything but the host, as a preset does.
    void load(const Setup& setup);

    /// Another input starts with no region, at its own size, with its own range of values and without its
    /// sub-folders.
    void setInput(const std::string& input);
    void setInput(const std::string& input, const Framing& framing);
    void setReading(const Reading& reading);
    void setRegion(const std::optional<Box>& region);
    /// Keeps the region on the same part of a picture that is `pictureWidth` wide.
    void setMirror(bool mirror, int pictureWidth);
    /// Sets the working size, and keeps the region on the same part of a picture of that size.
    void setMaxSide(int side, Size decoded);
    /// Another algorithm starts without.
    void setSteadying(Steadying steadying);

    void setBackend(const std::string& backend);
    void setResources(const Resources& resources);
    /// Moves the job to another machine, with what was last chosen there.
    void setHost(const std::shared_ptr<Host>& host, const std::string& backend, const Resources& resources);
    void setRace(bool race);
    void setView(const std::string& view);
    /// An empty id ends the comparison.
    void compareWithBackend(const std::string& backend);
    void pinParams();
    void compareWithVersion(const AlgorithmPtr& version);
    void setPlane(Plane plane);

    void setLook(const Look& look);

Q_SIGNALS:
    void changed();
    void lookChanged();

private:
    class Step;
    void push(const AlgorithmPtr& algorithm, const Params& params, bool continuing = false);
    void apply(const AlgorithmPtr& algorithm, const Params& params);
    void fitInput(Setup& setup, const AlgorithmPtr& next);
    void edit(const std::function<void(Setup&)>& change);

    const Catalog& m_catalog;
    Setup m_setup;
    Look m_look;
    std::map<AlgorithmPtr, Params> m_lastParams;
    /// On data sets, the last job on pictures, and the other way round. Its hardware does not count.
    std::optional<Job> m_parked;
    QUndoStack* m_history;
};

} // namespace framerace::ui
