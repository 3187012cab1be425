#include "gui/workshop/code_page.h"

#include "engine/custom/project.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/icons.h"
#include "gui/notice.h"
#include "gui/settings.h"
#include "gui/widgets.h"
#include "gui/workshop/code_editor.h"
#include "gui/workshop/workshop_model.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QDesktopServices>
#include <QInputDialog>
#include <QListWidget>
#include <QPushButton>
#include <QScrollArea>
#include <QStackedWidget>
#include <QToolButton>
#include <QUrl>

namespace framerace::ui {
namespace {

constexpr int draftMs = 500;
constexpr int mostFindingRows = 3;
constexpr std::size_t mostFindings = 200;
enum FindingRole { FileRole = Qt::UserRole, LineRole, ColumnRole };

} // namespace

bool CodePage::File::edited() const {
    return editor->contents() != base;
}

CodePage::CodePage(WorkshopModel& model, Settings& settings)
    : m_model(model),
      m_settings(settings),
      m_tabs(new QActionGroup(this)),
      m_tabRow(row({nullptr}, 0)),
      m_editors(new QStackedWidget),
      m_save(makeAction(this, "saveCode", "Save", {}, symbol("save"))),
      m_clash(new StatusLabel),
      m_findings(new QListWidget) {
    QAction* add =
        makeAction(this, "addContender", "Add a contender as a copy of this file…", {}, symbol("plus"));
    QAction* reveal =
        makeAction(this, "showFolder", "Show the folder. Any editor may save its files.", {}, symbol("open"));
    m_save->setToolTip("Save, compile and run (Ctrl+S in the editor)");
    m_findings->setObjectName("findings");
    m_findings->setIconSize({16, 16});
    m_findings->setSpacing(3);
    m_findings->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    auto* tabs = new QScrollArea;
    tabs->setWidget(new QWidget);
    tabs->widget()->setLayout(m_tabRow);
    tabs->setWidgetResizable(true);
    tabs->setFrameShape(QFrame::NoFrame);
    tabs->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    tabs->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    tabs->setFixedHeight(fontMetrics().height() + 22);
    QBoxLayout* bar =
        row({tabs, toolButton(add), toolButton(reveal), toolButton(m_save, Qt::ToolButtonTextBesideIcon)}, 2);
    bar->setStretch(0, 1);
    bar->setContentsMargins(8, 0, 8, 0);
    QBoxLayout* all = column({makeClashBar(), m_editors, m_findings}, 0);
    all->insertLayout(0, bar);
    all->setStretchFactor(m_editors, 1);
    setLayout(all);

    m_draftsDue.setSingleShot(true);
    connect(&m_draftsDue, &QTimer::timeout, this, &CodePage::keepDrafts);
    connect(m_save, &QAction::triggered, this, &CodePage::save);
    connect(add, &QAction::triggered, this, &CodePage::askForContender);
    connect(reveal, &QAction::triggered, this,
            [this] { QDesktopServices::openUrl(QUrl::fromLocalFile(qs(m_model.folder()))); });
    for (const auto chosen : {&QListWidget::itemClicked, &QListWidget::itemActivated})
        connect(m_findings, chosen, this, [this](const QListWidgetItem* item) {
            const std::string name = item->data(FileRole).toString().toStdString();
            if (!m_files.contains(name))
                return;
            showFile(name);
            m_files[name].editor->goTo(item->data(LineRole).toInt(), item->data(ColumnRole).toInt());
            m_files[name].editor->setFocus();
        });
    connect(&model, &WorkshopModel::folderChanged, this, &CodePage::enterFolder);
    connect(&model, &WorkshopModel::filesChanged, this, &CodePage::followFiles);
    connect(&model, &WorkshopModel::buildChanged, this, &CodePage::showDiagnostics);
    enterFolder();
}

CodePage::~CodePage() {
    keepDrafts();
}

QWidget* CodePage::makeClashBar() {
    QPushButton* mine = pushButton("keepMine", "Save mine", "What is on disk now stays under Versions");
    QPushButton* theirs = pushButton("takeTheirs", "Take the file's", "Ctrl+Z brings your text back");
    connect(mine, &QPushButton::clicked, this, [this] {
        m_files.at(m_current).clashes = false;
        save();
    });
    connect(theirs, &QPushButton::clicked, this, [this] {
        File& file = m_files.at(m_current);
        file.editor->replaceContents(file.base);
        followFiles();
    });
    m_clash->setObjectName("clash");
    m_clashBar = new QWidget;
    QBoxLayout* bar = row({m_clash, mine, theirs});
    bar->setStretch(0, 1);
    bar->setContentsMargins(panelMargin, 3, 8, 6);
    m_clashBar->setLayout(bar);
    return m_clashBar;
}

void CodePage::enterFolder() {
    keepDrafts();
    while (!m_files.empty())
        removeFile(std::string(m_files.begin()->first));
    m_draftsKey = "drafts/" + m_model.folderKey();
    const QVariantMap drafts = m_settings.value(m_draftsKey).toMap();
    for (auto draft = drafts.begin(); draft != drafts.end(); ++draft) {
        const QVariantList texts = draft.value().toList();
        addFile(draft.key().toStdString(), texts.value(0).toByteArray().toStdString())
            .editor->replaceContents(texts.value(1).toByteArray().toStdString());
        m_current = draft.key().toStdString();
    }
    if (!m_model.files().empty())
        followFiles();
    showDiagnostics();
}

CodePage::File& CodePage::addFile(const std::string& name, const std::string& bytes) {
    File& file = m_files[name] = {new CodeEditor(name, bytes), m_tabs->addAction(QString()), bytes};
    file.tab->setObjectName("file:" + qs(name));
    file.tab->setCheckable(true);
    file.editor->saveRequested = [this] { save(); };
    QToolButton* button = toolButton(file.tab, Qt::ToolButtonTextOnly);
    connect(file.tab, &QAction::changed, button, [button] {
        button->setToolButtonStyle(button->icon().isNull() ? Qt::ToolButtonTextOnly
                                                           : Qt::ToolButtonTextBesideIcon);
    });
    button->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    m_tabRow->insertWidget(static_cast<int>(std::distance(m_files.begin(), m_files.find(name))), button);
    m_editors->addWidget(file.editor);
    connect(file.editor, &QObject::destroyed, button, [button] { delete button; });
    connect(file.tab, &QAction::triggered, this, [this, name] {
        showFile(name);
        m_files.at(name).editor->setFocus();
    });
    // Queued, because the text cannot be read while Scintilla reports a change of it.
    connect(
        file.editor, &QsciScintilla::textChanged, this,
        [this] {
            if (!m_draftsDue.isActive())
                m_draftsDue.start(draftMs);
            sync();
        },
        Qt::QueuedConnection);
    return file;
}

void CodePage::removeFile(const std::string& name) {
    const File file = m_files.extract(name).mapped();
    delete file.editor;
    delete file.tab;
    if (m_current == name)
        m_current.clear();
}

void CodePage::followFiles() {
    const custom::Sources& disk = m_model.files();
    for (const auto& [name, file] : std::map(m_files)) {
        if (!disk.contains(name) && !file.edited())
            removeFile(name);
        else if (!disk.contains(name) && !file.base.empty())
            m_files[name] = {file.editor, file.tab, "", true};
    }
    for (const auto& [name, bytes] : disk) {
        File& file = m_files.contains(name) ? m_files[name] : addFile(name, bytes);
        if (!file.edited())
            file.editor->replaceContents(bytes);
        const bool changed = std::exchange(file.base, bytes) != bytes;
        file.clashes = (file.clashes || changed) && file.edited();
    }
    if (m_current.empty() && !m_files.empty()) {
        const Job& shown = m_model.live().sent().job;
        const Job& job = shown.algorithm == m_model.setup().job().algorithm ? shown : m_model.setup().job();
        const std::string name = custom::fileOfBackend(*job.algorithm, backendOf(job, false).id);
        m_current = m_files.contains(name) ? name : m_files.begin()->first;
    }
    if (!m_current.empty())
        showFile(m_current);
    m_draftsDue.start(draftMs);
}

void CodePage::showFile(const std::string& name) {
    m_current = name;
    m_editors->setCurrentWidget(m_files.at(name).editor);
    m_files.at(name).tab->setChecked(true);
    sync();
}

void CodePage::showDiagnostics() {
    if (m_model.compiling())
        return;
    std::vector<custom::Diagnostic> found = m_model.diagnostics();
    found.resize(std::min(found.size(), mostFindings));
    m_findings->clear();
    for (const custom::Diagnostic& one : found) {
        const bool error = one.severity == custom::Severity::Error;
        const QString place = one.line > 0 ? QString(":%1").arg(one.line) : QString();
        const QString text =
            qs(one.text).startsWith(qs(one.file)) ? qs(one.text) : qs(one.file) + place + ": " + qs(one.text);
        auto* item =
            new QListWidgetItem(error ? symbol("warning", toneColour(Tone::Bad, palette())) : symbol("info"),
                                text.section('\n', 0, 0), m_findings);
        item->setToolTip(wrappedTip(text));
        item->setData(FileRole, qs(one.file));
        item->setData(LineRole, one.line);
        item->setData(ColumnRole, one.column);
    }
    m_findings->setVisible(!found.empty());
    m_findings->setFixedHeight(std::min(m_findings->count(), mostFindingRows) *
                                   (m_findings->sizeHintForRow(0) + 2 * m_findings->spacing()) +
                               2 * m_findings->frameWidth());
    for (auto& [name, file] : m_files) {
        file.editor->showDiagnostics(found);
        const bool faulty = std::ranges::any_of(found, [&name = name](const custom::Diagnostic& one) {
            return one.file == name && one.severity == custom::Severity::Error;
        });
        file.tab->setIcon(faulty ? symbol("warning", toneColour(Tone::Bad, palette())) : QIcon());
    }
    sync();
}

/// A file that clashes waits for the user's choice.
void CodePage::save() {
    custom::Sources edited;
    for (const auto& [name, file] : m_files)
        if (file.edited() && !file.clashes)
            edited[name] = file.editor->contents();
    if (const auto clash =
            std::ranges::find_if(m_files, [](const auto& file) { return file.second.clashes; });
        clash != m_files.end())
        showFile(clash->first);
    if (edited.empty())
        return;
    m_model.write(edited, {}, [this, edited] {
        for (const auto& [name, bytes] : edited)
            if (m_files.contains(name))
                m_files[name].base = bytes;
        keepDrafts();
        sync();
    });
}

/// Empty if a new contender may have that name.
QString CodePage::whyNotNamed(const std::string& name) const {
    if (!custom::isContender(name))
        return "A contender's name ends in .cu or .cpp.";
    if (m_files.contains(name))
        return qs(name) + " exists already.";
    custom::Sources files = m_model.files();
    files.insert({{name, ""}, {custom::referenceName, ""}});
    try {
        custom::contendersIn(files, {});
        return {};
    } catch (const InputError& error) {
        return QString("Not added: ") + error.what();
    }
}

void CodePage::askForContender() {
    const std::string from = custom::isContender(m_current) ? m_current : custom::referenceName;
    if (!m_files.contains(from))
        return;
    auto* dialog = new QInputDialog(window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Add a contender");
    dialog->setLabelText("The name of the copy. A .cu file runs on the GPU, and a .cpp file on the CPU.");
    const QString suffix = custom::isGpuFile(from) ? ".cu" : ".cpp";
    dialog->setTextValue("mine" + suffix);
    connect(dialog, &QInputDialog::textValueSelected, this,
            [this, suffix, bytes = m_files.at(from).editor->contents()](const QString& typed) {
                const bool bare = !typed.contains('.') && !typed.trimmed().isEmpty();
                const std::string name = (typed.trimmed() + (bare ? suffix : "")).toStdString();
                if (const QString why = whyNotNamed(name); !why.isEmpty())
                    Q_EMIT m_model.failed(why);
                else
                    m_model.write({{name, bytes}}, {}, [this, name, bytes] {
                        if (!m_files.contains(name))
                            addFile(name, bytes);
                        showFile(name);
                    });
            });
    dialog->open();
}

void CodePage::keepDrafts() {
    m_draftsDue.stop();
    QVariantMap drafts;
    for (const auto& [name, file] : m_files)
        if (file.edited()) // A clash is kept as a base that no file has.
            drafts[qs(name)] =
                QVariantList{file.clashes ? QByteArray(1, '\0') : QByteArray::fromStdString(file.base),
                             QByteArray::fromStdString(file.editor->contents())};
    if (drafts != m_settings.value(m_draftsKey).toMap())
        m_settings.setValue(m_draftsKey, drafts);
}

void CodePage::sync() {
    bool anyEdited = false;
    for (auto& [name, file] : m_files) {
        const bool edited = file.edited();
        file.clashes = file.clashes && edited;
        anyEdited = anyEdited || edited;
        file.tab->setText(literal(qs(name)) + (edited ? " ●" : ""));
        file.tab->setToolTip(wrappedTip(qs(name) + (edited ? " is not saved" : "")));
    }
    m_save->setEnabled(anyEdited);
    m_clashBar->setVisible(m_files.contains(m_current) && m_files[m_current].clashes);
    m_clash->setStatus(
        Tone::Bad, qs(m_current) + (m_model.files().contains(m_current) ? " was changed" : " was deleted") +
                       " on disk while you were editing it.");
}

} // namespace framerace::ui
