#include "gui/explore/truth/truth_files.h"

#include "gui/explore/truth/truth_model.h"
#include "gui/file_dialogs.h"
#include "gui/widgets.h"

#include <QFileInfo>
#include <QMessageBox>

namespace framerace::ui {

TruthFiles::TruthFiles(TruthModel& truth, Settings& settings, QWidget* owner)
    : QObject(owner), m_truth(truth), m_settings(settings), m_owner(owner) {}

void TruthFiles::chooseFile() {
    askToOpen(m_owner->window(), m_settings, "Load true boxes",
              {"True boxes (*.json *.xml *.csv *.txt *.dat *.lst)"},
              [this](const QString& path) { load(path); });
}

void TruthFiles::chooseFolder() {
    askForFolder(m_owner->window(), m_settings, "Load a folder of true boxes",
                 [this](const QString& path) { load(path); });
}

void TruthFiles::load(const QString& path) {
    whenSaved([this, path] { m_truth.load(path); });
}

void TruthFiles::close() {
    whenSaved([this] { m_truth.close(); });
}

void TruthFiles::save(const std::function<void()>& done) {
    if (m_truth.ownsFile())
        m_truth.save(m_truth.path(), done);
    else
        saveAs(done);
}

void TruthFiles::saveAs(const std::function<void()>& done) {
    const InputTruth& truth = *m_truth.truth();
    QStringList filters{"CSV (*.csv)"};
    if (std::ranges::none_of(*truth.pictures, [](const PictureName& name) { return name.frame.has_value(); }))
        filters = QStringList{"COCO JSON (*.json)", "dlib XML (*.xml)"} + filters;
    askToSave(m_owner->window(), m_settings, "Save true boxes", filters,
              QFileInfo(qs(truth.input)).completeBaseName().replace(':', '-') + "-true-boxes",
              [this, done](const QString& path) {
                  if (m_truth.truth())
                      m_truth.save(path, done);
              });
}

void TruthFiles::whenSaved(const std::function<void()>& next) {
    if (!m_truth.unsaved())
        return next();
    auto* question =
        new QMessageBox(QMessageBox::NoIcon, "Unsaved true boxes",
                        "The true boxes of " + QFileInfo(qs(m_truth.truth()->input)).fileName() +
                            " have changed. Do you want to save them?",
                        QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, m_owner->window());
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    connect(
        question, &QMessageBox::finished, this,
        [this, next](int answer) {
            if (answer == QMessageBox::Save)
                save(next);
            else if (answer == QMessageBox::Discard)
                next();
        },
        Qt::QueuedConnection); // The question must be gone before the window can close.
    question->open();
}

} // namespace framerace::ui
