#include "gui/explore/controls/file_picker.h"

#include "engine/model/host.h"
#include "gui/file_dialogs.h"
#include "gui/icons.h"
#include "gui/settings.h"
#include "gui/theme.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QBoxLayout>
#include <QMenu>
#include <QToolButton>

#include <algorithm>

namespace framerace::ui {
namespace {

const QString stillReading = "Reading…";

QString recentList(const ParamSpec& param) {
    return "param-" + qs(param.id);
}

} // namespace

FilePicker::FilePicker(const ParamSpec& param, Settings& settings)
    : ParamEditor(param), m_settings(settings), m_list(column({}, 6)) {
    auto* list = new QWidget;
    list->setLayout(m_list);
    m_list->setContentsMargins(0, 2, 0, 6);
    QToolButton* add = nullptr;
    if (!single()) {
        QMenu* menu = makeMenu(-1, this);
        menu->setTitle("Add");
        add = menuButton(menu, symbol("plus"));
        add->setObjectName("addFile");
        add->setToolTip("Run another one at the same time");
    }
    arrange(makeLabel(), add, list);
    if (param.files.stock) {
        m_chosenReader.run([&param](std::stop_token) { return param.files.stock(); },
                           [this](const std::vector<std::string>& names) {
                               for (const std::string& name : names)
                                   m_stock += qs(name);
                           },
                           [](const QString&) {}); // The menu then offers only recent files and Browse.
    }
}

void FilePicker::setOverlayColour(Colour colour) {
    if (std::exchange(m_overlay, colour) != colour)
        refresh();
}

void FilePicker::display(const ParamValue& value) {
    const auto files =
        single() ? std::vector{std::get<std::string>(value)} : std::get<std::vector<std::string>>(value);
    if (files == m_files)
        return;
    for (const std::string& file : files) {
        // It may have changed on disk since a menu listed it.
        if (!file.empty() && std::ranges::count(m_files, file) == 0)
            describe(qs(file), m_chosenReader);
    }
    m_files = files;
    refresh();
}

void FilePicker::refresh() {
    while (m_rows.size() < m_files.size())
        m_rows.push_back(makeRow(static_cast<int>(m_rows.size())));
    for (int index = 0; index < std::ssize(m_rows); ++index) {
        const Row& line = m_rows[index];
        line.widget->setVisible(index < std::ssize(m_files));
        if (index >= std::ssize(m_files))
            continue;
        const QString file = qs(m_files[index]);
        const Description description = m_descriptions.value(file);
        line.file->setText(file.isEmpty() ? qs(spec().unset) : nameOf(file));
        line.file->setToolTip(wrappedTip(file));
        line.file->setIcon(description.failed ? symbol("warning", toneColour(Tone::Bad, palette()))
                           : single()         ? symbol("open")
                                              : swatch(QColor(labelColour(index, m_overlay))));
        line.about->setText(description.text);
        line.about->setVisible(!file.isEmpty());
        line.remove->setVisible(m_files.size() > 1);
    }
}

FilePicker::Row FilePicker::makeRow(int index) {
    auto* widget = new QWidget;
    QToolButton* file = menuButton(makeMenu(index, widget), {});
    file->setObjectName(QString("file%1").arg(index));
    file->setAutoRaise(false);
    file->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QAction* remove = makeAction(widget, QString("remove%1").arg(index), "Remove", {}, symbol("close"));
    connect(remove, &QAction::triggered, this, [this, index] {
        std::vector<std::string> files = m_files;
        files.erase(files.begin() + index);
        Q_EMIT edited(files, false);
    });
    const Row line{widget, file, secondaryLabel({}, true), toolButton(remove)};
    line.about->setObjectName(QString("about%1").arg(index));
    line.about->setFont(scaledFont(font(), 0.92));
    QBoxLayout* lines = column({line.about}, 3);
    lines->insertLayout(0, row({file, line.remove}, 2));
    widget->setLayout(lines);
    m_list->addWidget(widget);
    return line;
}

QMenu* FilePicker::makeMenu(int index, QWidget* parent) {
    auto* menu = new QMenu(parent);
    menu->setToolTipsVisible(true);
    connect(menu, &QMenu::aboutToShow, this, [this, menu, index] { fillMenu(menu, index); });
    return menu;
}

void FilePicker::fillMenu(QMenu* menu, int index) {
    menu->clear();
    qDeleteAll(menu->findChildren<QMenu*>());
    menu->addAction("Browse…", this, [this, index] {
        askToOpen(this, m_settings, qs(spec().label),
                  single() ? QStringList{"All files (*)", qs(spec().files.filter)}
                           : QStringList{qs(spec().files.filter)},
                  [this, index](const QString& file) { choose(index, file); });
    });
    for (const QStringList& files : {m_settings.recent(recentList(spec())), m_stock}) {
        menu->addSeparator();
        QMenu* group = menu;
        for (const QString& file : files) {
            if (!m_descriptions.contains(file))
                describe(file, m_menuReader);
            if (const QString title = qs(stockNameOf(file).group); title.isEmpty()) {
                group = menu;
            } else if (group == menu || group->title() != title) {
                group = menu->addMenu(title);
                group->setToolTipsVisible(true);
            }
            QAction* action =
                group->addAction(menuText(file), this, [this, index, file] { choose(index, file); });
            action->setData(file);
            action->setToolTip(wrappedTip(file));
            action->setEnabled(std::ranges::count(m_files, file.toStdString()) == 0);
        }
    }
}

void FilePicker::choose(int index, const QString& file) {
    std::vector<std::string> files = m_files;
    if (std::ranges::count(files, file.toStdString()) > 0)
        return;
    if (index >= 0 && index < std::ssize(files))
        files[index] = file.toStdString();
    else
        files.push_back(file.toStdString());
    Q_EMIT edited(single() ? ParamValue(files.front()) : ParamValue(files), false);
}

void FilePicker::describe(const QString& file, Background& reader) {
    if (!m_descriptions.contains(file))
        m_descriptions.insert(file, {stillReading});
    reader.run(
        [&kind = spec().files, file](std::stop_token stop) {
            throwIfStopped(stop);
            return isRemoteName(file.toStdString()) ? "It lies on the server"
                                                    : qs(kind.describe(file.toStdString()));
        },
        [this, file](const QString& text) {
            showDescription(file, {text});
            if (file.contains('/') && std::ranges::count(m_files, file.toStdString()) > 0)
                m_settings.addRecent(recentList(spec()), file);
        },
        [this, file](const QString& message) {
            showDescription(file, {message, true});
        });
}

void FilePicker::showDescription(const QString& file, const Description& description) {
    m_descriptions.insert(file, description);
    for (QAction* action : findChildren<QAction*>()) {
        if (action->data() == file)
            action->setText(menuText(file));
    }
    refresh();
}

StockName FilePicker::stockNameOf(const QString& file) const {
    return spec().files.stockName ? spec().files.stockName(file.toStdString()) : StockName();
}

QString FilePicker::nameOf(const QString& file) const {
    const QString title = qs(stockNameOf(file).title);
    return literal(title.isEmpty() ? file.section('/', -1) : title);
}

QString FilePicker::menuText(const QString& file) const {
    const Description description = m_descriptions.value(file);
    return nameOf(file) + '\t' + (description.failed ? "cannot be used" : literal(description.text));
}

} // namespace framerace::ui
