#include "gui/explore/controls/transport_bar.h"

#include "gui/explore/state/live_controller.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QSlider>
#include <QSpinBox>
#include <QToolButton>

#include <climits>
#include <cmath>

namespace framerace::ui {
namespace {

QString clockText(double seconds) {
    const auto tenths = std::llround(seconds * 10);
    return QString("%1:%2.%3").arg(tenths / 600).arg(tenths / 10 % 60, 2, 10, QChar('0')).arg(tenths % 10);
}

} // namespace

TransportBar::TransportBar(LiveController& live)
    : m_live(live),
      m_play(makeAction(this, "play", "Play or pause", {Qt::Key_Space}, symbol("play"))),
      m_previous(makeAction(this, "previousFrame", "Previous frame", {Qt::Key_Comma}, symbol("previous"))),
      m_next(makeAction(this, "nextFrame", "Next frame", {Qt::Key_Period}, symbol("next"))),
      m_loop(makeAction(this, "loop", "Loop", {Qt::Key_L}, symbol("loop"))),
      m_slider(new QSlider(Qt::Horizontal)),
      m_frame(new QSpinBox),
      m_time(secondaryLabel()),
      m_recorded(secondaryLabel()),
      m_seeking(new QWidget),
      m_feed(new ElidedLabel) {
    m_slider->setObjectName("position");
    m_slider->setAccessibleName("Position");
    m_frame->setObjectName("frameNumber");
    m_frame->setKeyboardTracking(false);
    m_frame->setButtonSymbols(QAbstractSpinBox::NoButtons);
    m_frame->setAlignment(Qt::AlignRight);
    m_loop->setCheckable(true);
    m_feed->setContentsMargins(6, 0, 0, 0);
    m_recorded->setContentsMargins(6, 0, 2, 0);

    QBoxLayout* seeking = row({toolButton(m_previous), toolButton(m_next)}, 2);
    seeking->addSpacing(6);
    seeking->addLayout(row({m_slider, m_time, m_frame, toolButton(m_loop)}, 8), 1);
    m_seeking->setLayout(seeking);
    QBoxLayout* bar = row({toolButton(m_play)}, 2);
    bar->addWidget(m_seeking, 1);
    bar->addWidget(m_feed, 1);
    bar->addWidget(m_recorded);
    bar->setContentsMargins(10, 7, 10, 7);
    setLayout(bar);

    LiveSession* session = &live.session();
    connect(m_play, &QAction::triggered, this, [this, session] { session->setPlaying(!m_playing); });
    connect(m_previous, &QAction::triggered, this, [session] { session->step(-1); });
    connect(m_next, &QAction::triggered, this, [session] { session->step(1); });
    connect(m_loop, &QAction::toggled, this, [session](bool on) { session->setLooping(on); });
    connect(m_slider, &QSlider::valueChanged, this, [session](int frame) { session->seek(frame); });
    connect(m_frame, &QSpinBox::valueChanged, this, [this, session](int number) {
        session->setPlaying(false);
        session->seek(number - m_firstNumber);
    });
    connect(m_frame, &QSpinBox::editingFinished, m_frame, &QWidget::clearFocus);
    connect(&live, &LiveController::statusChanged, this, &TransportBar::sync);
    m_loop->setChecked(true);
    hide();
}

void TransportBar::setRecordAction(QAction* record) {
    layout()->addWidget(toolButton(record));
}

void TransportBar::showPosition(const Frame& frame) {
    const QSignalBlocker quietSlider(m_slider);
    const QSignalBlocker quietBox(m_frame);
    const int index = static_cast<int>(frame.index);
    if (!m_slider->isSliderDown())
        m_slider->setValue(index);
    if (!m_frame->hasFocus())
        m_frame->setValue(index + m_firstNumber);
    const SourceInfo& info = m_live.source().info;
    QString text = clockText(frame.seconds);
    if (info.frames > 0 && info.fps > 0)
        text += " / " + clockText(static_cast<double>(info.frames) / info.fps);
    m_time->setText(text);
}

void TransportBar::sync() {
    const SourceStatus& source = m_live.source();
    if (source.state == SourceState::Opening)
        return;
    const bool camera = source.info.kind == SourceKind::Camera;
    setVisible(source.info.kind != SourceKind::Still);
    m_seeking->setVisible(!camera);
    m_feed->setVisible(camera);
    for (QAction* action : {m_previous, m_next, m_loop})
        action->setEnabled(!camera);
    if (std::exchange(m_playing, source.playing) != source.playing)
        m_play->setIcon(symbol(m_playing ? "pause" : "play"));

    const QSignalBlocker quietSlider(m_slider);
    const QSignalBlocker quietBox(m_frame);
    const int last = static_cast<int>(source.info.frames) - 1;
    m_slider->setEnabled(last > 0);
    m_slider->setRange(0, std::max(last, 0));
    const bool folder = source.info.kind == SourceKind::Folder;
    m_firstNumber = folder ? 1 : 0;
    if (const int limit = last < 0 ? INT_MAX : last + m_firstNumber;
        limit != m_frame->maximum() || m_firstNumber != m_frame->minimum()) {
        m_frame->setRange(m_firstNumber, limit);
        m_frame->setValue(m_slider->value() + m_firstNumber);
        m_frame->setSuffix(folder ? QString(" of %1").arg(limit) : "");
        m_frame->setToolTip(folder ? "Picture number" : "Frame number, from 0");
        m_frame->setFixedWidth(fontMetrics().horizontalAdvance(
                                   folder ? QString("%1 of %1").arg(limit).replace('1', '8') : "888888") +
                               24);
    }
    m_time->setVisible(!folder);
    m_feed->setText(m_playing ? QString("Live, %1 fps measured").arg(source.measuredFps, 0, 'f', 1)
                    : source.state == SourceState::Ready ? "Paused"
                                                         : "No signal");
    m_play->setEnabled(source.state == SourceState::Ready);
    m_recorded->setVisible(m_live.recording().active);
    m_recorded->setText(QString("%L1 recorded").arg(m_live.recording().frames));
}

} // namespace framerace::ui
