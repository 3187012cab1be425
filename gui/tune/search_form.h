#pragma once

#include "engine/tune/search.h"

#include <QWidget>

class QBoxLayout;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace framerace::ui {

/// The axes, the method and the goal of a search. The true boxes are not its part.
class SearchForm : public QWidget {
    Q_OBJECT
public:
    SearchForm();

    /// The job's algorithm must have Algorithm::tuning. What the user has entered stays as long as the
    /// algorithm does.
    void setJob(const Job& job);
    /// Throws InputError for a mistake in the values of an axis.
    tune::Search search() const;

    tune::Goal goal() const;
    /// Shows a search of the algorithm that the form has. Does not signal.
    void setSearch(const tune::Search& search);

Q_SIGNALS:
    void changed();
    void goalChanged();

private:
    struct AxisRow {
        QWidget* widget;
        QComboBox* name;
        QLineEdit* values;
    };

    /// Without a name it is the last row, which offers one more axis.
    void addAxisRow(const std::string& name);
    void removeAxisRows();
    /// True if the axes are still those that the form offered for its job.
    bool hasUsualAxes() const;
    void showUsualAxes();
    void chooseAxis(const AxisRow& row);
    void showValues(const AxisRow& row);
    QString suggestedValues(const std::string& name) const;

    Job m_job;
    QBoxLayout* m_axesLayout;
    std::vector<AxisRow> m_axes;
    QFormLayout* m_rows;
    QSpinBox* m_folds;
    QSpinBox* m_holdOut;
    QComboBox* m_measure;
    QDoubleSpinBox* m_rate;      ///< A detector's time limit,
    QDoubleSpinBox* m_timeLimit; ///< and a classifier's.
};

} // namespace framerace::ui
