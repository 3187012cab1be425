#include "gui/workshop/new_kernel_dialog.h"

#include "engine/custom/folder.h"
#include "gui/file_dialogs.h"
#include "gui/notice.h"
#include "gui/settings.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>

namespace framerace::ui {
namespace {

const QString placeKey = "kernels/place";

} // namespace

NewKernelDialog::NewKernelDialog(Settings& settings, QWidget* parent)
    : QDialog(parent),
      m_settings(settings),
      m_list(column({}, 2)),
      m_choice(new QButtonGroup(this)),
      m_name(new QLineEdit),
      m_place(new QLineEdit(settings.value(placeKey, QDir::homePath()).toString())),
      m_problem(new StatusLabel),
      m_create(pushButton("createKernel", "Create")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("New kernel");
    m_name->setObjectName("kernelName");
    m_place->setObjectName("kernelPlace");
    m_problem->setObjectName("kernelProblem");
    m_create->setDefault(true);
    m_create->setEnabled(false);
    QPushButton* browse = pushButton("browseKernelPlace", "Choose…");
    QPushButton* cancel = pushButton("cancelKernel", "Cancel");

    auto* form = new QFormLayout;
    form->addRow("Folder name", m_name);
    form->addRow("Create it in", row({m_place, browse}));
    QBoxLayout* all = column({heading("Start from")}, 12);
    all->addLayout(m_list);
    all->addWidget(divider());
    all->addLayout(form);
    all->addWidget(m_problem);
    all->addLayout(row({nullptr, cancel, m_create}));
    all->setContentsMargins(22, 18, 22, 18);
    all->setSizeConstraint(QLayout::SetFixedSize);
    m_place->setMinimumWidth(fontMetrics().horizontalAdvance('8') * 44);
    setLayout(all);
    m_problem->hide();

    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_create, &QPushButton::clicked, this, &NewKernelDialog::createFolder);
    connect(m_choice, &QButtonGroup::idToggled, this, &NewKernelDialog::suggestName);
    connect(browse, &QPushButton::clicked, this, [this] {
        askForFolder(this, m_settings, "Create the folder in", [this](const QString& path) {
            m_place->setText(path);
            suggestName();
        });
    });
    try {
        listTemplates(custom::templates());
    } catch (const InputError& error) {
        complain(error.what());
    }
}

void NewKernelDialog::listTemplates(const std::vector<custom::Template>& templates) {
    m_templates = templates;
    for (int index = 0; index < std::ssize(templates); ++index) {
        const custom::Template& entry = templates[index];
        auto* button = new QRadioButton(literal(qs(entry.title)));
        button->setObjectName("template:" + qs(entry.id));
        button->setFont(scaledFont(font(), 1, true));
        QLabel* summary = secondaryLabel(qs(entry.summary), true);
        summary->setContentsMargins(23, 0, 0, 8);
        m_list->addWidget(button);
        m_list->addWidget(summary);
        m_choice->addButton(button, index);
        button->setChecked(index == 0 || entry.id == custom::defaultTemplate);
    }
    m_create->setEnabled(!templates.empty());
}

void NewKernelDialog::suggestName() {
    if (m_name->isModified() || m_choice->checkedId() < 0)
        return;
    const QString stem = "my-" + qs(m_templates.at(m_choice->checkedId()).id);
    QString name = stem;
    for (int number = 2; QDir(m_place->text()).exists(name); ++number)
        name = stem + QString("-%1").arg(number);
    m_name->setText(name);
}

void NewKernelDialog::createFolder() {
    if (m_name->text().trimmed().isEmpty())
        return complain("The folder needs a name.");
    QString place = m_place->text();
    if (place == "~" || place.startsWith("~/"))
        place.replace(0, 1, QDir::homePath());
    m_create->setEnabled(false);
    m_background.run(
        [folder = QDir(place).absoluteFilePath(m_name->text().trimmed()).toStdString(),
         from = m_templates.at(m_choice->checkedId()).id](const std::stop_token&) {
            custom::createFolder(folder, from);
            return custom::idOfFolder(folder);
        },
        [this, place](const std::string& id) {
            m_settings.setValue(placeKey, place);
            Q_EMIT created(id);
            accept();
        },
        [this](const QString& message) {
            m_create->setEnabled(true);
            complain(message);
        });
}

void NewKernelDialog::complain(const QString& message) {
    m_problem->setStatus(Tone::Bad, message);
    m_problem->show();
}

} // namespace framerace::ui
