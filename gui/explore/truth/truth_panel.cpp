#include "gui/explore/truth/truth_panel.h"

#include "engine/support/text.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/truth/box_editor.h"
#include "gui/explore/truth/truth_files.h"
#include "gui/explore/viewer/canvas.h"
#include "gui/icons.h"
#include "gui/notice.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFileInfo>
#include <QInputDialog>
#include <QRegularExpression>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr int progressMs = 200;

struct Figure {
    const char* name;
    const char* label;
    std::optional<BoxOutcome> outcome;
    const char* tip;
};

constexpr Figure scoreFigures[] = {
    {"hits", "Hits", BoxOutcome::Hit, "True boxes that were found."},
    {"misses", "Misses", BoxOutcome::Miss, "True boxes that were not found."},
    {"falseAlarms", "False alarms", BoxOutcome::FalseAlarm,
     "Detections with no true box, or second ones on a box."},
    {"precision", "Precision", {}, "The share of the detections that are hits."},
    {"recall", "Recall", {}, "The share of the true boxes that were found."},
    {"averagePrecision",
     "Average precision",
     {},
     "COCO's measure at this overlap, with detections ranked by score."}};

QString percentText(double share) {
    return QString::number(100 * share, 'f', 1) + " %";
}

} // namespace

TruthPanel::TruthPanel(TruthModel& truth, TruthFiles& files, LiveController& live, Viewer& viewer,
                       QWidget* keys)
    : m_truth(truth),
      m_live(live),
      m_viewer(viewer),
      m_editor(new BoxEditor(truth, viewer)),
      m_edit(makeAction(keys, "editTruth", "Draw or edit true boxes", {Qt::Key_E}, symbol("edit"))),
      m_save(
          makeAction(keys, "saveTruth", "Save true boxes", {QKeySequence("Ctrl+Shift+S")}, symbol("save"))),
      m_previous(makeAction(keys, "previousMistake", "Previous mistake", {QKeySequence("Shift+N")},
                            symbol("previous"))),
      m_next(makeAction(keys, "nextMistake", "Next mistake", {Qt::Key_N}, symbol("next"))),
      m_file(new ElidedLabel),
      m_headline(new QLabel),
      m_scope(secondaryLabel({}, true)),
      m_position(new ElidedLabel),
      m_label(comboBox("truthLabel")),
      m_overlap(new QDoubleSpinBox),
      m_notes(new StatusLabel) {
    setObjectName("truthPanel");
    m_file->setObjectName("truthFile");
    m_headline->setObjectName("f1");
    m_headline->setFont(scaledFont(font(), 2.1, true));
    m_headline->setToolTip(wrappedTip("The harmonic mean of precision and recall. 1 is best."));
    m_scope->setObjectName("truthScope");
    m_position->setObjectName("mistake");
    m_notes->setObjectName("truthNotes");
    for (QLabel* small : std::initializer_list<QLabel*>{m_file, m_scope, m_notes})
        small->setFont(scaledFont(font(), 0.92));
    m_edit->setCheckable(true);
    QAction* close = makeAction(this, "closeTruth", "Close the true boxes", {}, symbol("close"));

    QBoxLayout* steps = row({m_position, toolButton(m_previous), toolButton(m_next)}, 0);
    steps->setStretch(0, 1);
    QBoxLayout* scored = column({makeFigures()}, 6);
    scored->addLayout(steps);
    scored->addLayout(makeRules());
    m_scored = new QWidget;
    m_scored->setLayout(scored);
    m_editTools = makeEditTools(keys);
    QBoxLayout* top = column({m_file, m_editTools, m_headline, m_scope}, 2);
    top->insertLayout(
        0,
        row({heading("True boxes"), nullptr, toolButton(m_edit), toolButton(m_save), toolButton(close)}, 0));
    QBoxLayout* all = column({m_scored, m_notes}, 8);
    all->insertLayout(0, top);
    all->addSpacing(4);
    all->addWidget(divider());
    setLayout(all);

    connect(m_edit, &QAction::triggered, this, [this](bool on) {
        if (on && !m_truth.truth())
            m_truth.startEmpty();
        setEditing(on && m_truth.applies());
    });
    connect(&truth, &TruthModel::started, this, [this] { setEditing(true); });
    connect(m_save, &QAction::triggered, this, [&files] { files.save(); });
    connect(close, &QAction::triggered, &files, &TruthFiles::close);
    connect(m_previous, &QAction::triggered, this, [this] { step(-1); });
    connect(m_next, &QAction::triggered, this, [this] { step(1); });
    connect(&truth, &TruthModel::changed, this, &TruthPanel::sync);
    connect(&truth, &TruthModel::scoreChanged, this, &TruthPanel::showScore);
    connect(&m_progress, &QTimer::timeout, this, &TruthPanel::showScore);
    connect(&viewer, &Viewer::shownChanged, this, &TruthPanel::showMistake);
    connect(&live, &LiveController::statusChanged, this, [this] {
        m_edit->setEnabled(m_truth.truth()
                               ? m_truth.applies()
                               : m_live.findsBoxes() && m_live.source().info.kind != SourceKind::Camera);
    });
    sync();
}

QWidget* TruthPanel::makeFigures() {
    QBoxLayout* list = column({}, 3);
    for (const auto& [name, label, outcome, tip] : scoreFigures) {
        QLabel* caption = secondaryLabel(label);
        auto* figure = new QLabel;
        figure->setObjectName(name);
        for (QLabel* part : {caption, figure})
            part->setToolTip(wrappedTip(tip));
        QBoxLayout* line = row({caption, nullptr, figure});
        if (outcome) {
            auto* key = new QLabel;
            key->setPixmap(swatch(QColor(outcomeColour(*outcome))).pixmap(14, 14));
            line->insertWidget(0, key);
        }
        list->addLayout(line);
        m_figures += figure;
    }
    auto* figures = new QWidget;
    figures->setLayout(list);
    return figures;
}

QLayout* TruthPanel::makeRules() {
    m_label->setAccessibleName("Label");
    m_label->setToolTip("The true boxes that count");
    m_overlap->setObjectName("overlap");
    m_overlap->setAccessibleName("Overlap");
    m_overlap->setToolTip(
        wrappedTip("A detection is a hit if its intersection with a true box is at least this "
                   "share of their union."));
    m_overlap->setLocale(QLocale::c());
    m_overlap->setRange(0.01, 1);
    m_overlap->setSingleStep(0.05);
    m_overlap->setKeyboardTracking(false);
    connect(m_label, &QComboBox::activated, this,
            [this] { m_truth.setLabel(m_label->currentData().toString().toStdString()); });
    connect(m_overlap, &QDoubleSpinBox::valueChanged, &m_truth, &TruthModel::setOverlap);
    connect(m_overlap, &QDoubleSpinBox::editingFinished, m_overlap, &QWidget::clearFocus);
    QBoxLayout* rules = row({secondaryLabel("Overlap"), nullptr, m_overlap, m_label});
    rules->setStretch(3, 100);
    return rules;
}

QWidget* TruthPanel::makeEditTools(QWidget* keys) {
    m_keep = makeAction(keys, "keepDetections", "Keep the detections as true boxes", {Qt::Key_K});
    QAction* ignore = makeAction(keys, "ignoreBox", "Ignore the true box, or count it again", {Qt::Key_X});
    QAction* remove =
        makeAction(keys, "deleteBox", "Delete the true box", {Qt::Key_Delete, Qt::Key_Backspace});
    QAction* relabel = makeAction(keys, "labelBox", "Label the true box", {Qt::Key_F2});
    m_keep->setIconText("Keep found");
    relabel->setIconText("Label");
    ignore->setIconText("Ignore");
    remove->setIconText("Delete");
    m_onSelection = {relabel, ignore, remove};
    connect(relabel, &QAction::triggered, this, &TruthPanel::askForLabel);
    connect(m_keep, &QAction::triggered, m_editor, &BoxEditor::keepDetections);
    connect(ignore, &QAction::triggered, m_editor, &BoxEditor::toggleIgnored);
    connect(remove, &QAction::triggered, m_editor, &BoxEditor::deleteSelected);
    connect(m_editor, &BoxEditor::selectionChanged, this, [this] {
        for (QAction* action : std::as_const(m_onSelection))
            action->setEnabled(m_editor->hasSelection());
    });
    QBoxLayout* buttons = row({}, 4);
    for (QAction* action : {m_keep, relabel, ignore, remove}) {
        action->setEnabled(false);
        QToolButton* button = toolButton(action, Qt::ToolButtonTextOnly);
        button->setAutoRaise(false);
        button->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
        buttons->addWidget(button);
    }
    QLabel* hint =
        secondaryLabel("Drag to draw a box. Drag a box to move it, or its edge to resize it.", true);
    hint->setFont(scaledFont(font(), 0.92));
    QBoxLayout* all = column({hint});
    all->insertLayout(0, buttons);
    all->setContentsMargins(0, 6, 0, 4);
    auto* tools = new QWidget;
    tools->setLayout(all);
    return tools;
}

void TruthPanel::setEditing(bool editing) {
    if (editing)
        m_live.session().setPlaying(false);
    m_edit->setChecked(editing);
    m_keep->setEnabled(editing);
    m_editTools->setVisible(editing);
    m_editor->setEditing(editing);
}

void TruthPanel::askForLabel() {
    QStringList labels;
    for (const std::string& label : m_truth.labels())
        labels += qs(label);
    auto* question = new QInputDialog(window());
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setWindowTitle("Label the true box");
    question->setLabelText("Choose a label, or type a new one:");
    question->setComboBoxItems(labels);
    question->setComboBoxEditable(true);
    question->setTextValue(qs(m_editor->selectedLabel()));
    connect(question, &QInputDialog::textValueSelected, m_editor,
            [this](const QString& label) { m_editor->relabelSelected(label.trimmed().toStdString()); });
    question->open();
}

/// Goes on from the last mistake if its picture is still on show, and otherwise from the picture that is.
void TruthPanel::step(int direction) {
    const std::optional<InputScore>& score = m_truth.score();
    if (!score || score->mistakes.empty() || !m_viewer.shown())
        return;
    const std::vector<Mistake>& mistakes = score->mistakes;
    const std::int64_t shown = m_viewer.shown()->frame.index;
    const bool goesOn = m_mistake && (m_mistake->frame == shown || m_seeking);
    const auto here = goesOn ? std::ranges::equal_range(mistakes, *m_mistake)
                             : std::ranges::equal_range(mistakes, shown, {}, &Mistake::frame);
    const auto next = (direction > 0) == goesOn ? here.end() : here.begin();
    const auto count = std::ssize(mistakes);
    m_mistake = mistakes[(next - mistakes.begin() + (direction > 0 ? 0 : count - 1)) % count];
    if (m_mistake->frame != shown || m_seeking) {
        m_seeking = true;
        m_live.session().seek(m_mistake->frame);
    }
    m_live.session().setPlaying(false);
    m_editor->pointOut(m_mistake);
    showMistake();
}

void TruthPanel::sync() {
    const InputTruth* truth = m_truth.truth().get();
    setVisible(truth);
    m_save->setEnabled(truth);
    if (!m_truth.applies()) {
        m_mistake.reset();
        setEditing(false);
    }
    m_labelled = truth ? std::ssize(truth->entries) - std::ranges::count(truth->entries, nullptr) : 0;
    showScore();
    if (!truth)
        return;
    const QString name = m_truth.path().isEmpty() ? "New" : QFileInfo(m_truth.path()).fileName();
    m_file->setText(m_truth.unsaved() ? "Not saved  ·  " + name : name);
    m_file->setToolTip(wrappedTip(m_truth.path()));
    if (std::exchange(m_listedLabels, m_truth.labels()) != m_truth.labels()) {
        m_label->clear();
        addChoice(m_label, "All labels", "");
        for (const std::string& label : m_listedLabels)
            addChoice(m_label, qs(label), qs(label));
    }
    m_label->setCurrentIndex(std::max(m_label->findData(qs(truth->label)), 0));
    m_label->setVisible(m_listedLabels.size() > 1);
    const QSignalBlocker quiet(m_overlap);
    m_overlap->setValue(truth->overlap);
}

void TruthPanel::showScore() {
    showMistake();
    if (!m_truth.truth())
        return m_progress.stop();
    const std::optional<InputScore>& score = m_truth.score();
    const bool scoring = m_truth.scoring();
    const bool slow = scoring && sender() == &m_progress;
    if (!scoring)
        m_progress.stop();
    else if (!m_progress.isActive())
        m_progress.start(progressMs);

    QStringList values(m_figures.size(), "–");
    const bool known = score && score->pictures > 0;
    if (known) {
        const Tally& tally = score->tally;
        values = {QString("%L1").arg(tally.hits),        QString("%L1").arg(tally.misses),
                  QString("%L1").arg(tally.falseAlarms), percentText(tally.precision()),
                  percentText(tally.recall()),           percentText(score->averagePrecision)};
    }
    m_headline->setText("F1 " + (known ? percentText(score->tally.f1()) : "–"));
    for (int index = 0; index < m_figures.size(); ++index)
        m_figures[index]->setText(values[index]);
    for (QLabel* figure : m_figures + QList{m_headline})
        figure->setForegroundRole(scoring ? QPalette::PlaceholderText : QPalette::WindowText);
    m_headline->setVisible(m_truth.applies());
    m_scored->setVisible(m_truth.applies());

    const auto pictures = [](std::int64_t count) { return qs(counted(count, "picture", "pictures")); };
    const std::int64_t all = std::ssize(m_truth.truth()->entries);
    if (!m_truth.applies())
        m_scope->setText("They belong to " + QFileInfo(qs(m_truth.truth()->input)).fileName() +
                         ". Open that again to go on with them.");
    else if (slow)
        m_scope->setText(QString("Scoring %L1 of %2…")
                             .arg(std::min(m_truth.picturesDone(), m_labelled))
                             .arg(pictures(m_labelled)));
    else if (m_labelled == 0)
        m_scope->setText("No picture has true boxes yet.");
    else if (!score)
        m_scope->setText(scoring ? "Scoring…" : "A score needs a detector that runs.");
    else if (!scoring)
        m_scope->setText(
            (score->pictures == all ? "Over " : QString("Over %L1 of ").arg(score->pictures)) +
            pictures(all) +
            (score->tally.ignored > 0 ? QString(", with %L1 ignored").arg(score->tally.ignored) : ""));

    QStringList notes;
    for (const std::string& note : m_truth.notes())
        notes += qs(note);
    m_notes->setToolTip(wrappedTip(notes.join('\n')));
    static const QRegularExpression folders(
        R"((?<![^\s(])/\S*/)"); // The panel is too narrow for whole paths.
    m_notes->setStatus(Tone::Neutral, notes.join('\n').remove(folders));
    m_notes->setVisible(!notes.isEmpty());
}

void TruthPanel::showMistake() {
    static const std::vector<Mistake> none;
    const std::optional<InputScore>& score = m_truth.score();
    const std::vector<Mistake>& mistakes = score ? score->mistakes : none;
    const bool onShow = m_mistake && m_viewer.shown() && m_viewer.shown()->frame.index == m_mistake->frame;
    m_seeking = m_seeking && m_mistake && !onShow;
    const auto found = m_mistake ? std::ranges::lower_bound(mistakes, *m_mistake) : mistakes.end();
    const bool current = found != mistakes.end() && *found == m_mistake && (onShow || m_seeking);
    m_previous->setEnabled(!mistakes.empty());
    m_next->setEnabled(!mistakes.empty());
    if (current)
        m_position->setText(QString("%L1 of %L2: %3")
                                .arg(found - mistakes.begin() + 1)
                                .arg(mistakes.size())
                                .arg(found->outcome == BoxOutcome::Miss ? "a miss" : "a false alarm"));
    else
        m_position->setText(score ? qs(counted(std::ssize(mistakes), "mistake", "mistakes")) : "");
    if (!current && m_truth.truth())
        m_editor->pointOut({});
}

} // namespace framerace::ui
