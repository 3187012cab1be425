#pragma once

#include "gui/theme.h"

#include <QLabel>
#include <QTimer>

class QToolButton;

namespace framerace::ui {

/// Wrapped text after a symbol for its tone.
class StatusLabel : public QLabel {
public:
    StatusLabel();

    void setStatus(Tone tone, const QString& text);
    Tone tone() const { return m_tone; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Tone m_tone = Tone::Neutral;
};

/// A message that floats over its parent, takes no focus and moves nothing.
class Notice : public QWidget {
    Q_OBJECT
public:
    /// `edge` is Qt::TopEdge or Qt::BottomEdge.
    Notice(QWidget* parent, Qt::Edge edge);

    /// Shows a state for as long as it lasts; an empty text hides it.
    void setState(Tone tone, const QString& text);
    /// Reports an event. Bad news stays until it is dismissed or replaced; the rest goes by itself.
    void announce(Tone tone, const QString& text);

    /// Empty while hidden.
    QString text() const;
    Tone tone() const { return m_label->tone(); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void showEvent(QShowEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void present(Tone tone, const QString& text, bool dismissible);
    /// The window's own notice moves up where a tab's is in its way.
    void place();
    void placeWindowNotices();

    Qt::Edge m_edge;
    StatusLabel* m_label;
    QToolButton* m_close;
    QTimer m_expiry;
};

} // namespace framerace::ui
