#include "gui/explore/controls/param_panel.h"

#include "gui/explore/controls/file_picker.h"
#include "gui/explore/state/setup_model.h"
#include "gui/icons.h"
#include "gui/settings.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QToolButton>
#include <QUndoStack>

namespace framerace::ui {
namespace {

constexpr int editorSpacing = 5;

/// The title of the fold that the parameter is in, or "".
QString foldOf(const ParamSpec& spec) {
    return spec.group.empty() && spec.advanced ? "Advanced" : qs(spec.group);
}

} // namespace

ParamPanel::ParamPanel(SetupModel& model, Settings& settings)
    : m_model(model),
      m_settings(settings),
      m_algorithm(comboBox("algorithm")),
      m_summary(secondaryLabel({}, true)),
      m_layout(column({m_algorithm, m_summary})) {
    m_algorithm->setAccessibleName("Algorithm");
    m_algorithm->setFont(scaledFont(font(), 1.1, true));
    m_algorithm->setMinimumHeight(32);
    m_summary->setFont(scaledFont(font(), 0.92));
    connect(m_algorithm, &QComboBox::activated, this, &ParamPanel::choose);
    connect(makeAction(this, "nextAlgorithm", "Next algorithm", {Qt::Key_A}), &QAction::triggered, this,
            [this] { choose((m_algorithm->currentIndex() + 1) % m_algorithm->count()); });
    m_layout->addLayout(makeHistoryRow());
    setLayout(m_layout);
    connect(&model, &SetupModel::changed, this, &ParamPanel::sync);
    connect(&model, &SetupModel::lookChanged, this, &ParamPanel::sync);
    sync();
}

QLayout* ParamPanel::makeHistoryRow() {
    QUndoStack* history = m_model.history();
    QAction* undo = makeAction(this, "undo", "Undo", {QKeySequence("Ctrl+Z")}, symbol("undo"));
    QAction* redo = makeAction(this, "redo", "Redo", {QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")},
                               symbol("redo"));
    m_resetAll =
        makeAction(this, "resetAll", "Reset all parameters", {QKeySequence("Ctrl+0")}, symbol("reset"));
    undo->setEnabled(history->canUndo());
    redo->setEnabled(history->canRedo());
    connect(history, &QUndoStack::canUndoChanged, undo, &QAction::setEnabled);
    connect(history, &QUndoStack::canRedoChanged, redo, &QAction::setEnabled);
    connect(undo, &QAction::triggered, history, &QUndoStack::undo);
    connect(redo, &QAction::triggered, history, &QUndoStack::redo);
    connect(m_resetAll, &QAction::triggered, &m_model, &SetupModel::resetParams);
    return row({heading("Parameters"), nullptr, toolButton(undo), toolButton(redo), toolButton(m_resetAll)},
               0);
}

QWidget* ParamPanel::makeForm() {
    QBoxLayout* basic = column({}, editorSpacing);
    auto* form = new QWidget;
    form->setObjectName("form:" + qs(m_model.algorithm().id));
    form->setLayout(basic);
    std::vector<Fold>& folds = m_folds[m_model.job().algorithm];
    for (const ParamSpec& spec : m_model.algorithm().params) {
        const bool files = spec.namesFiles();
        ParamEditor* editor = files ? new FilePicker(spec, m_settings) : makeValueEditor(spec);
        connect(editor, &ParamEditor::edited, this,
                [this, &spec, owner = m_model.job().algorithm](const ParamValue& value, bool continuing) {
                    // A box commits its text when it is hidden, by which time another algorithm is current.
                    if (owner == m_model.job().algorithm)
                        m_model.setParam(spec.id, value, continuing);
                });
        const QString title = foldOf(spec);
        if (!title.isEmpty() && std::ranges::count(folds, title, &Fold::title) == 0)
            folds.push_back(makeFold(title, form));
        (title.isEmpty() ? basic : std::ranges::find(folds, title, &Fold::title)->body->layout())
            ->addWidget(editor);
    }
    if (m_model.algorithm().params.empty())
        basic->addWidget(secondaryLabel("This algorithm has none."));
    for (const Fold& fold : folds) {
        basic->addWidget(toolButton(fold.toggle, Qt::ToolButtonTextBesideIcon), 0, Qt::AlignLeft);
        basic->addWidget(fold.body);
    }
    m_layout->addWidget(form);
    return form;
}

void ParamPanel::Fold::setOpen(bool open) const {
    body->setVisible(open);
    toggle->setIcon(symbol(open ? "unfolded" : "folded"));
}

ParamPanel::Fold ParamPanel::makeFold(const QString& title, QWidget* form) {
    const QString name = title.toLower().replace(' ', '-');
    const QString key = "layout/" + name + '-' + qs(m_model.algorithm().shortId());
    Fold fold{title, new QWidget(form), new QAction(title, form)};
    fold.body->setLayout(column({}, editorSpacing));
    fold.toggle->setObjectName(name);
    fold.setOpen(m_settings.value(key).toBool());
    connect(fold.toggle, &QAction::triggered, this, [this, fold, key] {
        fold.setOpen(fold.body->isHidden());
        m_settings.setValue(key, !fold.body->isHidden());
    });
    return fold;
}

void ParamPanel::reveal(const Message& message) {
    if (message.empty() || std::exchange(m_revealedFor, message) == message)
        return;
    for (const Fold& fold : m_folds[m_model.job().algorithm])
        for (const ParamEditor* editor : fold.body->findChildren<ParamEditor*>())
            if (message.mentions(editor->spec().id))
                fold.setOpen(true);
}

/// The catalog may have grown.
void ParamPanel::listAlgorithms() {
    const std::vector<AlgorithmPtr> all = m_model.catalog().all();
    if (std::exchange(m_listed, all) == all)
        return;
    for (const auto& [algorithm, form] : std::map(m_forms)) {
        if (std::ranges::count(all, algorithm) > 0 || algorithm == m_model.job().algorithm)
            continue;
        m_forms.erase(algorithm); // A newer version has taken its place.
        m_folds.erase(algorithm);
        form->setObjectName({});
        form->hide();
        form->deleteLater();
    }
    m_algorithm->clear();
    for (const AlgorithmPtr& algorithm : all)
        addChoice(m_algorithm, qs(algorithm->title), qs(algorithm->id),
                  qs(algorithm->isUsers() ? algorithm->id : algorithm->summary));
}

void ParamPanel::choose(int index) {
    m_model.setAlgorithm(m_listed.at(index)->id);
}

void ParamPanel::sync() {
    listAlgorithms();
    const AlgorithmPtr& algorithm = m_model.job().algorithm;
    const Params& params = m_model.job().params;
    m_algorithm->setCurrentIndex(m_algorithm->findData(qs(algorithm->id)));
    m_summary->setText(qs(algorithm->summary));
    m_resetAll->setEnabled(params != algorithm->defaults());
    if (!m_forms.contains(algorithm))
        m_forms[algorithm] = makeForm();
    for (const auto& [owner, form] : m_forms)
        form->setVisible(owner == algorithm);
    QStringList changedFolds;
    for (ParamEditor* editor : m_forms[algorithm]->findChildren<ParamEditor*>()) {
        const ParamSpec& spec = editor->spec();
        editor->setValue(params.at(spec.id));
        editor->setEnabled(!spec.activeWhen || params.at(spec.activeWhen->first) == spec.activeWhen->second);
        if (auto* picker = dynamic_cast<FilePicker*>(editor))
            picker->setOverlayColour(m_model.look().overlay.colour);
        if (params.at(spec.id) != spec.defaultValue)
            changedFolds += foldOf(spec);
    }
    for (const Fold& fold : m_folds[algorithm]) {
        const auto changed = changedFolds.count(fold.title);
        fold.toggle->setText(fold.title + (changed > 0 ? QString(" (%1 changed)").arg(changed) : QString()));
    }
}

} // namespace framerace::ui
