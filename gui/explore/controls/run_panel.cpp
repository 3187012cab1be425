#include "gui/explore/controls/run_panel.h"

#include "engine/run/gpu_caveat.h"
#include "engine/support/host.h"
#include "engine/support/text.h"
#include "gui/explore/controls/host_picker.h"
#include "gui/explore/state/hardware.h"
#include "gui/explore/state/setup_model.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QRadioButton>
#include <QSpinBox>

#include <algorithm>

namespace framerace::ui {
namespace {

QString backendTip(BackendKind kind) {
    switch (kind) {
    case BackendKind::Reference:
        return "Plain single-thread C++: the reference.";
    case BackendKind::Cpu:
        return "SIMD and threads.";
    case BackendKind::Peer:
        return "The peer library, as its users call it.";
    case BackendKind::OpenCl:
        return "The OpenCL device chosen below.";
    default:
        return "The GPUs ticked below.";
    }
}

QCheckBox* gpuBox(int index, const std::string& name, const QString& tip) {
    auto* box = new QCheckBox(QString("GPU %1: ").arg(index) + literal(qs(name).remove("NVIDIA ")));
    box->setObjectName(QString("gpu%1").arg(index));
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    box->setToolTip(wrappedTip(tip));
    return box;
}

} // namespace

RunPanel::RunPanel(SetupModel& model, const Hardware& hardware, HostModel& hosts)
    : m_model(model),
      m_hardware(hardware),
      m_hosts(hosts),
      m_backend(comboBox("backend")),
      m_threads(new QSpinBox),
      m_race(new QCheckBox),
      m_gpuList(column({})),
      m_openClList(column({})),
      m_decoder(comboBox("decode")),
      m_note(secondaryLabel({}, true)) {
    m_backend->setAccessibleName("Back end");
    m_backend->setToolTip("The back end that makes the picture");
    m_threads->setObjectName("threads");
    m_threads->setToolTip("Threads for the CPU back ends");
    m_threads->setAccessibleName("Threads");
    m_threads->setSpecialValueText("all threads");
    m_threads->setKeyboardTracking(false);
    m_threads->setMinimumWidth(fontMetrics().horizontalAdvance("1024 threads") + 32);
    m_race->setObjectName("race");
    m_race->setToolTip(
        wrappedTip("Times the other back ends on the same frames and checks that their results "
                   "are identical. They never hold back the picture."));
    m_note->setObjectName("gpuNote");
    m_note->setFont(scaledFont(font(), 0.92));

    QBoxLayout* choices = row({m_backend, m_threads});
    choices->setStretch(0, 1);
    QBoxLayout* head = row({heading("Run on"), new HostPicker(hosts)}, 10);
    head->setStretch(1, 1);
    QBoxLayout* all = column({m_race, makeDecoderField(), m_note}, 8);
    all->insertLayout(0, head);
    all->insertLayout(1, choices);
    all->insertLayout(2, m_gpuList);
    all->insertLayout(3, m_openClList);
    setLayout(all);

    connect(m_backend, &QComboBox::activated, this,
            [this] { m_model.setBackend(m_backend->currentData().toString().toStdString()); });
    connect(m_threads, &QSpinBox::valueChanged, this, [this](int threads) {
        Resources resources = m_model.job().resources;
        resources.threads = threads;
        m_model.setResources(resources);
    });
    connect(m_race, &QCheckBox::clicked, &model, &SetupModel::setRace);
    connect(&model, &SetupModel::changed, this, &RunPanel::sync);
    connect(&hosts, &HostModel::changed, this, &RunPanel::sync);
    connect(&hardware, &Hardware::changed, this, [this] {
        listDevices();
        fillBackends();
        if (!namesGpus(m_model.job()) && !m_gpus.empty() && m_hardware.platform().find(0) == nullptr) {
            Resources resources = m_model.job().resources;
            resources.gpus = {m_hardware.devices().front().index}; // GPU 0 is a card that cannot be used.
            m_model.setResources(resources);
        }
        sync();
    });
    sync();
}

QWidget* RunPanel::makeDecoderField() {
    const QString label = qs(labelOf({"decode"}, nullptr)); // By which messages refer to the setting.
    m_decoder->setAccessibleName(label);
    m_decoder->setToolTip(wrappedTip("What decodes the files in exports and in the whole-job race"));
    addChoice(m_decoder, "auto", "auto", "The GPU where it gives the same pixels as the CPU.");
    addChoice(m_decoder, "cpu", "cpu", "Always the CPU.");
    addChoice(m_decoder, "gpu", "gpu", "The GPU also for JPEG photos, whose pixels then differ slightly.");
    connect(m_decoder, &QComboBox::activated, this, [this] {
        Reading reading = m_model.job().reading;
        reading.decoder = parseDecoder(m_decoder->currentData().toString().toStdString());
        m_model.setReading(reading);
    });
    m_decoder->setFixedWidth(m_threads->minimumWidth());
    auto* field = new QWidget(this);
    field->setLayout(row({new QLabel(label), nullptr, m_decoder}));
    field->hide();
    return field;
}

void RunPanel::setReadsManyFrames(bool many) {
    if (std::exchange(m_readsManyFrames, many) != many)
        syncDecoder();
}

void RunPanel::syncDecoder() {
    const Job& job = m_model.job();
    const bool gpuCanDecode = m_hardware.state() == GpuState::Ready && !job.host && m_readsManyFrames;
    m_decoder->setCurrentIndex(m_decoder->findData(qs(toText(job.reading.decoder))));
    m_decoder->parentWidget()->setVisible(m_model.hasPicture() &&
                                          (gpuCanDecode || job.reading.decoder != Decoder::Auto));
}

void RunPanel::listDevices() {
    for (QBoxLayout* list : {m_gpuList, m_openClList})
        while (list->count() > 0)
            delete list->itemAt(0)->widget();
    m_gpus.clear();
    m_openClDevices.clear();
    addGpus();
    addOpenClDevices();
}

void RunPanel::addGpus() {
    for (const cuda::DeviceInfo& device : m_hardware.devices()) {
        QCheckBox* box =
            gpuBox(device.index, device.name,
                   qs(device.name) + QString("\n%1 multiprocessors, %2 GiB, compute capability %3.%4")
                                         .arg(device.multiprocessors)
                                         .arg(static_cast<double>(device.memoryBytes) / (1 << 30), 0, 'f', 0)
                                         .arg(device.major)
                                         .arg(device.minor));
        connect(box, &QCheckBox::clicked, this, &RunPanel::applyGpuSet);
        m_gpuList->addWidget(box);
        m_gpus.push_back(box);
    }
    for (const cuda::UnusableDevice& card : m_hardware.platform().unusable) {
        QCheckBox* box = gpuBox(card.index, card.name, "It cannot be used: " + qs(card.reason) + '.');
        box->setEnabled(false);
        m_gpuList->insertWidget(std::min(card.index, m_gpuList->count()), box);
    }
}

void RunPanel::addOpenClDevices() {
    for (const opencl::DeviceInfo& device : m_hardware.openCl().devices) {
        const QString name = device.type == opencl::DeviceType::Cpu
                                 ? "the CPU"
                                 : qs(withoutTrademarks(device.name)).remove("NVIDIA ");
        auto* button = new QRadioButton(QString("OpenCL %1: ").arg(device.index) + literal(name));
        button->setObjectName(QString("opencl%1").arg(device.index));
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        button->setToolTip(wrappedTip(qs(device.name + " (" + device.kind() + ")\n" +
                                         counted(device.computeUnits, "compute unit", "compute units") +
                                         ", " + device.platform)));
        connect(button, &QRadioButton::clicked, this, [this, index = device.index] {
            Resources resources = m_model.job().resources;
            resources.openClDevice = index;
            m_model.setResources(resources);
        });
        m_openClList->addWidget(button);
        m_openClDevices.push_back(button);
    }
}

void RunPanel::applyGpuSet() {
    Resources resources = m_model.job().resources;
    resources.gpus.clear();
    for (std::size_t i = 0; i < m_gpus.size(); ++i) {
        // The last one cannot be taken out of the set.
        if (m_gpus[i]->isChecked() ||
            (m_gpus[i] == sender() && std::ranges::none_of(m_gpus, &QCheckBox::isChecked)))
            resources.gpus.push_back(m_hardware.devices()[i].index);
    }
    m_model.setResources(resources);
    sync();
}

void RunPanel::fillBackends() {
    const Algorithm& algorithm = m_model.algorithm();
    m_algorithm = m_model.job().algorithm;
    m_backend->clear();
    addChoice(m_backend, "auto", "auto", "The GPU if there is one, else the tuned CPU code.");
    for (const BackendSpec& backend : algorithm.backends) {
        const QString why = qs(m_hardware.whyOff(backend.kind));
        addChoice(m_backend, qs(backend.id), qs(backend.id),
                  !why.isEmpty()        ? why
                  : algorithm.isUsers() ? QString()
                                        : backendTip(backend.kind),
                  why.isEmpty());
    }
}

QString RunPanel::openClNote() const {
    const std::string& why = m_hardware.openCl().whyOff;
    return why.empty() || !m_model.algorithm().has(BackendKind::OpenCl) ? "" : "OpenCL is off: " + qs(why);
}

QString RunPanel::hostNote() const {
    if (const QString status = m_hosts.status(); !status.isEmpty() || !m_model.job().host)
        return status;
    return "Its CPU: " + qs(withoutTrademarks(m_hardware.serverCpu())) + ", " +
           qs(counted(m_hardware.threads(), "thread", "threads")).replace(' ', QChar::Nbsp) + '.';
}

QString RunPanel::cudaNote() const {
    const Job& job = m_model.job();
    if (m_hardware.state() == GpuState::Starting)
        return job.backend == "auto" ? "CUDA is starting; showing the cpu result meanwhile."
                                     : "CUDA is starting.";
    if (m_hardware.state() == GpuState::Absent)
        return "CUDA is off: " + qs(m_hardware.whyOff());
    if (std::ranges::count_if(m_gpus, &QCheckBox::isChecked) == std::ssize(job.resources.gpus)) {
        const QString caveat = qs(gpuCaveat(m_model.algorithm(), job.resources.gpus, m_hardware.platform()));
        return caveat.isEmpty() ? caveat : caveat + '.';
    }
    QStringList set; // A preset may name a device twice, or one that this machine lacks.
    for (const int gpu : job.resources.gpus)
        set += QString::number(gpu);
    return "The GPU set is " + set.join(',') + '.';
}

void RunPanel::sync() {
    const Job& job = m_model.job();
    if (m_algorithm != job.algorithm)
        fillBackends();
    const Job automatic{.algorithm = job.algorithm, .resources = job.resources};
    m_backend->setItemText(0, "auto: " + qs(backendOf(automatic, m_hardware.state() == GpuState::Ready).id));
    m_backend->setCurrentIndex(m_backend->findData(qs(job.backend)));
    const QSignalBlocker quiet(m_threads);
    m_threads->setMaximum(std::max(m_hardware.threads(), job.resources.threads));
    m_threads->setSuffix(job.resources.threads == 1 ? " thread" : " threads");
    m_threads->setValue(job.resources.threads);
    for (std::size_t i = 0; i < m_gpus.size(); ++i)
        m_gpus[i]->setChecked(std::ranges::count(job.resources.gpus, m_hardware.devices()[i].index) > 0);
    for (int index = 0; index < std::ssize(m_openClDevices); ++index) {
        m_openClDevices[index]->setVisible(m_model.algorithm().has(BackendKind::OpenCl));
        m_openClDevices[index]->setChecked(index == job.resources.openClDevice);
    }
    const std::string own = toLiveSetup(m_model.setup(), m_hardware.state()).job.backend;
    const bool onGpu = m_model.algorithm().backend(own).kind == BackendKind::Gpu;
    m_race->setText(onGpu ? "Race the CPU" : "Race the other back ends");
    m_race->setChecked(m_model.setup().race);
    syncDecoder();
    QStringList notes{hostNote()};
    if (m_hosts.state() != HostModel::State::Connecting) // They would read as those of the host.
        notes << cudaNote() << openClNote();
    notes.removeAll(QString());
    m_note->setText(notes.join('\n'));
    m_note->setVisible(!m_note->text().isEmpty());
}

} // namespace framerace::ui
