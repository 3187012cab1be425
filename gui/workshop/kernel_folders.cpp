#include "gui/workshop/kernel_folders.h"

#include "engine/custom/folder.h"
#include "gui/settings.h"
#include "gui/widgets.h"
#include "gui/workshop/new_kernel_dialog.h"

#include <QFileInfo>
#include <QMessageBox>
#include <QPushButton>

namespace framerace::ui {
namespace {

const QString allowedKey = "kernels/allowed";

} // namespace

KernelFolders::KernelFolders(Catalog& catalog, Settings& settings, QWidget* window)
    : m_catalog(catalog), m_settings(settings), m_window(window) {}

std::string KernelFolders::idFor(const QString& path) {
    const QFileInfo file(path);
    const bool manifest = file.fileName() == qs(custom::manifestName);
    const bool source = manifest || (file.isFile() && custom::isSourceName(file.fileName().toStdString()));
    const std::string folder = (source ? file.absolutePath() : path).toStdString();
    if (custom::isAlgorithmFolder(folder))
        return custom::idOfFolder(folder);
    if (source)
        throw InputError(folder + " has no " + custom::manifestName +
                         ". Make a folder with Open › New kernel, and copy your code into it.");
    return {};
}

bool KernelFolders::isAllowed(const std::string& id) const {
    return m_settings.value(allowedKey).toStringList().contains(qs(id));
}

void KernelFolders::allow(const std::string& id) {
    if (!isAllowed(id))
        m_settings.setValue(allowedKey, m_settings.value(allowedKey).toStringList() << qs(id));
}

void KernelFolders::open(const std::string& id, const Opened& opened, const QString& preset) {
    m_background.run([id](const std::stop_token&) { return custom::openFolder(id); },
                     [=, this](const Algorithm& algorithm) {
                         const auto admit = [=, this] {
                             allow(id);
                             if (!m_catalog.find(id))
                                 m_catalog.add(algorithm);
                             opened(id);
                         };
                         if (m_catalog.find(id) || (isAllowed(id) && preset.isEmpty()))
                             admit();
                         else
                             ask(algorithm, preset, admit);
                     },
                     [this](const QString& message) { Q_EMIT failed(message); });
}

void KernelFolders::reopen(const std::string& id) {
    if (!isAllowed(id))
        throw InputError("the code in " + id + " has not been allowed to run");
    m_catalog.add(custom::openFolder(id));
}

void KernelFolders::ask(const Algorithm& algorithm, const QString& preset,
                        const std::function<void()>& agreed) {
    QStringList files;
    for (const auto& [name, text] : algorithm.sources)
        files += qs(name);
    auto* question =
        new QMessageBox(QMessageBox::NoIcon, "Run this code?",
                        (preset.isEmpty() ? QString("Framerace will compile and run the code in this folder:")
                                          : "The preset " + QFileInfo(preset).fileName() +
                                                " compiles and runs the code in this folder:") +
                            "\n\n" + qs(algorithm.id) + '\n' + files.join(", ") +
                            "\n\nThis is not a sandbox. The code has your rights, so it can read, change or "
                            "send any of your files. Run it only if you trust its author." +
                            (preset.isEmpty() ? " You are asked once for each folder." : ""),
                        QMessageBox::Cancel, m_window);
    question->setObjectName("runCodeQuestion");
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* run = question->addButton("Run the code", QMessageBox::AcceptRole);
    run->setObjectName("runCode");
    question->setDefaultButton(QMessageBox::Cancel);
    connect(run, &QPushButton::clicked, this, agreed);
    question->open();
}

void KernelFolders::create(const Opened& opened) {
    auto* dialog = new NewKernelDialog(m_settings, m_window);
    connect(dialog, &NewKernelDialog::created, this, [this, opened](const std::string& id) {
        allow(id);
        open(id, opened);
    });
    dialog->open();
}

} // namespace framerace::ui
