#include "gui/shortcuts.h"

#include "gui/widgets.h"

#include <QAbstractButton>
#include <QAbstractSpinBox>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QGridLayout>
#include <QKeyEvent>
#include <QSlider>

namespace framerace::ui {
namespace {

class InputArbiter : public QObject {
public:
    explicit InputArbiter(QWidget* window) : QObject(window), m_window(window) {}

    bool eventFilter(QObject* watched, QEvent* event) override {
        const QEvent::Type type = event->type();
        if (type != QEvent::FocusIn && type != QEvent::ShortcutOverride && type != QEvent::Wheel &&
            type != QEvent::Polish)
            return false;
        auto* widget = qobject_cast<QWidget*>(watched);
        if (!widget || !m_window->isAncestorOf(widget))
            return false;
        if (type == QEvent::ShortcutOverride)
            return !widget->property(takesTypingKeys).toBool() &&
                   settleKey(widget, static_cast<QKeyEvent*>(event));
        if (type == QEvent::FocusIn) {
            const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
            m_tabbed = reason == Qt::TabFocusReason || reason == Qt::BacktabFocusReason;
        } else if (type == QEvent::Polish && widget->focusPolicy() == Qt::WheelFocus) {
            widget->setFocusPolicy(Qt::StrongFocus);
        } else if (type == QEvent::Wheel && turnsWithWheel(widget) && !widget->hasFocus()) {
            event->ignore();
            return true;
        }
        return false;
    }

private:
    static bool turnsWithWheel(QWidget* widget) {
        return qobject_cast<QSlider*>(widget) || qobject_cast<QAbstractSpinBox*>(widget) ||
               qobject_cast<QComboBox*>(widget);
    }

    /// An accepted event stays with the widget; an ignored one becomes a shortcut.
    bool settleKey(QWidget* widget, QKeyEvent* key) const {
        if (key->key() == Qt::Key_Space) {
            key->setAccepted(m_tabbed &&
                             (qobject_cast<QAbstractButton*>(widget) || qobject_cast<QComboBox*>(widget)));
            return true;
        }
        if (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo)) {
            key->ignore();
            return true;
        }
        return false;
    }

    QWidget* m_window;
    bool m_tabbed = false;
};

QList<std::pair<QString, QString>> listShortcuts(const QWidget* window) {
    QList<std::pair<QString, QString>> entries;
    for (const QAction* action : window->findChildren<QAction*>()) {
        // Dialogs bring actions of their own.
        const auto* owner = qobject_cast<QWidget*>(action->parent());
        if (!action->shortcut().isEmpty() && owner && owner->window() == window)
            entries.emplaceBack(action->text().remove(QString("…")),
                                action->shortcut().toString(QKeySequence::NativeText));
    }
    entries.emplaceBack("Zoom at the pointer", "Wheel");
    entries.emplaceBack("Pan", "Drag");
    entries.emplaceBack("Draw a region of interest", "Shift+drag");
    entries.emplaceBack("Fit, or actual pixels", "Double click");
    return entries;
}

} // namespace

void showShortcuts(QWidget* window) {
    auto* dialog = new QDialog(window);
    dialog->setObjectName("shortcutList");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Shortcuts");
    auto* grid = new QGridLayout(dialog);
    grid->setSizeConstraint(QLayout::SetFixedSize);
    grid->setContentsMargins(24, 20, 24, 20);
    grid->setHorizontalSpacing(24);
    grid->setVerticalSpacing(9);
    grid->setColumnMinimumWidth(2, 8);
    const auto entries = listShortcuts(window);
    const int rows = static_cast<int>(entries.size() + 1) / 2;
    for (int i = 0; i < entries.size(); ++i) {
        grid->addWidget(new QLabel(entries[i].first), i % rows, i / rows * 3);
        grid->addWidget(secondaryLabel(entries[i].second), i % rows, i / rows * 3 + 1, Qt::AlignRight);
    }
    dialog->show();
}

void arbitrateInput(QWidget* window) {
    QCoreApplication::instance()->installEventFilter(new InputArbiter(window));
}

} // namespace framerace::ui
