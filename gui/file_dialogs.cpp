#include "gui/file_dialogs.h"

#include "gui/settings.h"

#include <QFileDialog>
#include <QHeaderView>
#include <QTreeView>

namespace framerace::ui {
namespace {

/// Where the desktop has no dialog, Qt shows its own, whose columns are too narrow for a size or a date.
void fitColumns(QFileDialog& dialog) {
    constexpr QSize roomy(860, 520);
    const auto* files = dialog.findChild<QTreeView*>();
    if (!files)
        return;
    files->header()->setStretchLastSection(false);
    files->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    files->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    dialog.resize(roomy);
}

QFileDialog* makeDialog(QWidget* parent, Settings& settings, const QString& title, const FileChosen& chosen) {
    auto* dialog = new QFileDialog(parent, title, settings.value("folder").toString());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    fitColumns(*dialog);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, [&settings, chosen](const QString& path) {
        settings.setValue("folder", QFileInfo(path).path());
        chosen(path);
    });
    return dialog;
}

QString suffixOf(const QString& filter) {
    return patternsOf(filter).value(0).section('.', 1);
}

} // namespace

void askToOpen(QWidget* parent, Settings& settings, const QString& title, const QStringList& filters,
               const FileChosen& chosen) {
    QFileDialog* dialog = makeDialog(parent, settings, title, chosen);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->setOption(QFileDialog::HideNameFilterDetails);
    dialog->setNameFilters(filters + QStringList("All files (*)"));
    dialog->open();
}

void askForFolder(QWidget* parent, Settings& settings, const QString& title, const FileChosen& chosen) {
    QFileDialog* dialog = makeDialog(parent, settings, title, chosen);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void askToSave(QWidget* parent, Settings& settings, const QString& title, const QStringList& filters,
               const QString& suggestedStem, const FileChosen& chosen) {
    QFileDialog* dialog = makeDialog(parent, settings, title, chosen);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    dialog->setDefaultSuffix(suffixOf(filters.first()));
    dialog->selectFile(suggestedStem + '.' + dialog->defaultSuffix());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                     [dialog](const QString& filter) { dialog->setDefaultSuffix(suffixOf(filter)); });
    dialog->open();
}

QStringList patternsOf(const QString& filter) {
    return filter.section('(', 1).section(')', 0, 0).split(' ', Qt::SkipEmptyParts);
}

} // namespace framerace::ui
