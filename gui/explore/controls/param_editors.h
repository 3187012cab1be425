#pragma once

#include "engine/model/params.h"

#include <QWidget>

class QLabel;

namespace framerace::ui {

/// The controls for one parameter, with its label, tool tip and reset button. Its objectName is "param:ID".
class ParamEditor : public QWidget {
    Q_OBJECT
public:
    /// `spec` is one of the catalog's.
    explicit ParamEditor(const ParamSpec& spec);

    const ParamSpec& spec() const { return m_spec; }
    /// Shows a value without emitting edited().
    void setValue(const ParamValue& value);

Q_SIGNALS:
    /// `continuing` is true for all but the first change of one drag.
    void edited(const framerace::ParamValue& value, bool continuing);

protected:
    virtual void display(const ParamValue& value) = 0;
    /// Lays out a line with `label`, the reset button and `control`, and `below` under it. Either of the last
    /// two may be null.
    void arrange(QWidget* label, QWidget* control, QWidget* below = nullptr);
    QLabel* makeLabel() const;

private:
    const ParamSpec& m_spec;
    QWidget* m_reset;
};

/// For every type but Files and File, which are FilePicker's.
ParamEditor* makeValueEditor(const ParamSpec& spec);

} // namespace framerace::ui
