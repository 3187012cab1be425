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

/// Machine, back end, GPU set, OpenCL device, threads, decoder and the race; says why CUDA or OpenCL is off.
class RunPanel : public QWidget {
public:
    RunPanel(SetupModel& model, const Hardware& hardware, HostModel& hosts);

    /// True for a folder or a video, whose files a GPU can decode.
    void setReadsManyFrames(bool many);

private:
    QWidget* makeDecoderField();
    void syncDecoder();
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
    QComboBox* m_decoder;
    QLabel* m_note;
    bool m_readsManyFrames = false;
};

} // namespace framerace::ui
