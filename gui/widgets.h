#pragma once

// Small parts that give the panels one look.

#include <QKeySequence>
#include <QLabel>

class QAction;
class QBoxLayout;
class QComboBox;
class QMenu;
class QPushButton;
class QScrollArea;
class QToolButton;

namespace framerace {
struct Algorithm;
}

namespace framerace::ui {

inline constexpr int panelMargin = 14;

inline QString qs(const std::string& text) {
    return QString::fromStdString(text);
}

/// Text for a menu or button, where "&" would mark a mnemonic.
QString literal(QString text);

/// An error's message, in which the algorithm's parameters have their labels.
QString explained(const std::exception& error, const Algorithm* algorithm = nullptr);

QString capitalised(const QString& text);

/// A tool tip that wraps its lines, and shows `text` as it is.
QString wrappedTip(const QString& text);

/// Such as "0.42 ms", "12.3 ms" or "1.20 s".
QString durationText(double milliseconds);

QFont scaledFont(QFont font, double factor, bool bold = false);

/// An action that `owner` owns and whose shortcuts work while `owner` is visible. `name` is its objectName.
QAction* makeAction(QWidget* owner, const QString& name, const QString& text,
                    const QList<QKeySequence>& shortcuts = {}, const QIcon& icon = {});

QToolButton* toolButton(QAction* action, Qt::ToolButtonStyle style = Qt::ToolButtonIconOnly);
QPushButton* pushButton(const QString& name, const QString& text, const QString& tip = {});
QToolButton* menuButton(QMenu* menu, const QIcon& icon);

/// A combo box whose width does not depend on its entries.
QComboBox* comboBox(const QString& name, int characters = 6);
/// Adds an entry whose data is `id`.
void addChoice(QComboBox* box, const QString& text, const QString& id, const QString& tip = {},
               bool enabled = true);

QLabel* heading(const QString& text);
/// Plain text in the secondary colour.
QLabel* secondaryLabel(const QString& text = {}, bool wrap = false);
QWidget* divider();
/// Scrolls up and down only.
QScrollArea* scrolling(QWidget* contents);

/// A layout without margins. A null entry is a stretch.
QBoxLayout* row(std::initializer_list<QWidget*> widgets, int spacing = 6);
QBoxLayout* column(std::initializer_list<QWidget*> widgets, int spacing = 6);

/// Each line is cut short instead of widening the layout.
class ElidedLabel : public QLabel {
public:
    ElidedLabel();

protected:
    void paintEvent(QPaintEvent* event) override;
};

} // namespace framerace::ui
