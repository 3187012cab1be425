#include "gui/widgets.h"

#include "engine/model/message.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QStandardItemModel>
#include <QStyledItemDelegate>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr int longestList = 20;

QBoxLayout* boxLayout(QBoxLayout::Direction direction, std::initializer_list<QWidget*> widgets, int spacing) {
    auto* layout = new QBoxLayout(direction);
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    for (QWidget* widget : widgets) {
        if (widget)
            layout->addWidget(widget);
        else
            layout->addStretch(1);
    }
    return layout;
}

} // namespace

QString literal(QString text) {
    return text.replace('&', "&&");
}

QString explained(const std::exception& error, const Algorithm* algorithm) {
    return qs(withLabels(explain(error), algorithm));
}

QString capitalised(const QString& text) {
    return text.left(1).toUpper() + text.mid(1);
}

QString wrappedTip(const QString& text) {
    return text.isEmpty() ? text : "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

QString durationText(double milliseconds) {
    if (milliseconds >= 1000)
        return QString::number(milliseconds / 1000, 'f', 2) + " s";
    const int decimals = milliseconds < 0.1 ? 3 : milliseconds < 10 ? 2 : milliseconds < 100 ? 1 : 0;
    return QString::number(milliseconds, 'f', decimals) + " ms";
}

QFont scaledFont(QFont font, double factor, bool bold) {
    font.setPointSizeF(font.pointSizeF() * factor);
    font.setBold(bold);
    return font;
}

QAction* makeAction(QWidget* owner, const QString& name, const QString& text,
                    const QList<QKeySequence>& shortcuts, const QIcon& icon) {
    auto* action = new QAction(icon, text, owner);
    action->setObjectName(name);
    action->setShortcuts(shortcuts);
    action->setIconVisibleInMenu(false);
    if (!shortcuts.isEmpty())
        action->setToolTip(text + " (" + shortcuts.first().toString(QKeySequence::NativeText) + ")");
    owner->addAction(action);
    return action;
}

QToolButton* toolButton(QAction* action, Qt::ToolButtonStyle style) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setToolButtonStyle(style);
    button->setAutoRaise(true);
    return button;
}

QPushButton* pushButton(const QString& name, const QString& text, const QString& tip) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setToolTip(tip);
    return button;
}

QToolButton* menuButton(QMenu* menu, const QIcon& icon) {
    auto* button = new QToolButton;
    button->setText(menu->title());
    button->setIcon(icon);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setAutoRaise(true);
    return button;
}

QComboBox* comboBox(const QString& name, int characters) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setItemDelegate(new QStyledItemDelegate(box));
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(characters);
    box->setMaxVisibleItems(longestList);
    return box;
}

void addChoice(QComboBox* box, const QString& text, const QString& id, const QString& tip, bool enabled) {
    auto* item = new QStandardItem(text);
    item->setData(id, Qt::UserRole);
    item->setToolTip(wrappedTip(tip));
    item->setEnabled(enabled);
    static_cast<QStandardItemModel*>(box->model())->appendRow(item);
}

QLabel* heading(const QString& text) {
    QLabel* label = secondaryLabel(text);
    QFont font = scaledFont(label->font(), 0.85, true);
    font.setCapitalization(QFont::AllUppercase);
    font.setLetterSpacing(QFont::AbsoluteSpacing, 0.6);
    label->setFont(font);
    return label;
}

QLabel* secondaryLabel(const QString& text, bool wrap) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    label->setForegroundRole(QPalette::PlaceholderText);
    label->setWordWrap(wrap);
    if (wrap)
        label->setMinimumWidth(1); // Else one long word, such as a path, would widen the panel.
    return label;
}

QWidget* divider() {
    auto* line = new QWidget;
    line->setFixedHeight(1);
    line->setBackgroundRole(QPalette::Mid);
    line->setAutoFillBackground(true);
    return line;
}

QScrollArea* scrolling(QWidget* contents) {
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setWidgetResizable(true);
    area->setWidget(contents);
    return area;
}

QBoxLayout* row(std::initializer_list<QWidget*> widgets, int spacing) {
    return boxLayout(QBoxLayout::LeftToRight, widgets, spacing);
}

QBoxLayout* column(std::initializer_list<QWidget*> widgets, int spacing) {
    return boxLayout(QBoxLayout::TopToBottom, widgets, spacing);
}

ElidedLabel::ElidedLabel() {
    setTextFormat(Qt::PlainText);
    setForegroundRole(QPalette::PlaceholderText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

void ElidedLabel::paintEvent(QPaintEvent*) {
    QStringList lines = text().split('\n');
    for (QString& line : lines)
        line = fontMetrics().elidedText(line, Qt::ElideRight, contentsRect().width());
    QPainter(this).drawText(contentsRect(), static_cast<int>(alignment()), lines.join('\n'));
}

} // namespace framerace::ui
