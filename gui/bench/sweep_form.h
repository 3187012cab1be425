#pragma once

#include "engine/bench/results.h"

#include <QWidget>

#include <array>

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLabel;
class QPlainTextEdit;
class QSpinBox;

namespace framerace::ui {

/// Edits the plan of a benchmark, for a job that comes from elsewhere.
class SweepForm : public QWidget {
    Q_OBJECT
public:
    explicit SweepForm(const Job& first);

    /// Keeps as much of the plan as applies to the new job.
    void setJob(const Job& job);
    void setSweep(const Job& job, const bench::Plan& plan);

    /// The frame of a video or folder that Explore shows, which the user may choose to time.
    void setShownFrame(std::optional<int> frame);

    Job job() const;
    /// Throws InputError for what is wrong in the form.
    bench::Plan plan() const;

Q_SIGNALS:
    void changed();

private:
    struct AxisRow {
        QComboBox* name = nullptr;
        QPlainTextEdit* values = nullptr;
    };

    void addAxisRow(QBoxLayout& layout, std::size_t index);
    QFormLayout* makeMethodRows();
    QComboBox* makeSwitch(const QString& name, const QString& off, const QString& on, const QString& tip);
    void listBackends(const std::vector<std::string>& chosen);
    void showAxis(const AxisRow& row, const bench::Axis& axis);
    bool racesWholeJob() const;
    void refresh();

    Job m_job;
    bench::Plan m_given; ///< Its title and published values hold for as long as its axes do.
    bool m_filling = false;
    std::optional<int> m_frame;

    QLabel* m_algorithm;
    QLabel* m_work;
    std::array<AxisRow, bench::maxAxes> m_axes;
    QComboBox* m_scope = nullptr;
    QFormLayout* m_method = nullptr;
    QSpinBox* m_frames = nullptr;
    QComboBox* m_timedFrames = nullptr;
    QComboBox* m_fit = nullptr;
    QWidget* m_backends;
    QComboBox* m_call = nullptr;
    QComboBox* m_memory = nullptr;
    QComboBox* m_cache = nullptr;
    QComboBox* m_statistic = nullptr;
    QSpinBox* m_samples = nullptr;
    QDoubleSpinBox* m_timeCap = nullptr;
    QCheckBox* m_quick = nullptr;
};

} // namespace framerace::ui
