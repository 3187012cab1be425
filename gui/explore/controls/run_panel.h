#pragma once

#include "engine/model/algorithm.h"

#include <QWidget>

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QRadioButton;
class QSpinBox;

namespace framerace::ui {

class Hardware;
class HostModel;
class SetupModel;

/// Machine, back end, GPU set, OpenCL device, threads and the race; says why CUDA or OpenCL is off.
class RunPanel : public QWidget {
public:
    RunPanel(SetupModel& model, const Hardware& hardware, HostModel& hosts);

private:
    void listDevices();
    void addGpus();
    void addOpenClDevices();
    void applyGpuSet();
    void fillBackends();
    QString hostNote() const;
    QString cudaNote() const;
    QString openClNote() const;
    void sync();

    SetupModel& m_model;
    const Hardware& m_hardware;
    const HostModel& m_hosts;
    AlgorithmPtr m_algorithm; ///< That the back ends are filled for.
    QComboBox* m_backend;
    QSpinBox* m_threads;
    QCheckBox* m_race;
    QBoxLayout* m_gpuList;
    std::vector<QCheckBox*> m_gpus; ///< In the order of Hardware::devices().
    QBoxLayout* m_openClList;
    std::vector<QRadioButton*> m_openClDevices;
    QLabel* m_note;
};

} // namespace framerace::ui
