#include "gui/explore/pages/labels_page.h"

#include "engine/data/confusion.h"
#include "engine/support/text.h"
#include "gui/explore/controls/remedy_panel.h"
#include "gui/explore/pages/confusion_view.h"
#include "gui/explore/pages/query_panel.h"
#include "gui/explore/pages/region_view.h"
#include "gui/explore/state/setup_model.h"
#include "gui/notice.h"
#include "gui/widgets.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QGridLayout>

namespace framerace::ui {
namespace {

constexpr int mostListedFeatures = 1024;

QString shareCorrect(const Labels& labels) {
    return QString::number(100.0 * labels.correct / labels.known, 'f', 2) + " %";
}

QLabel* caption(const QString& name) {
    auto* label = new ElidedLabel;
    label->setObjectName(name);
    label->setFont(scaledFont(label->font(), 0.92));
    return label;
}

void setCaption(QLabel* label, const QString& text) {
    label->setText(text);
    label->setToolTip(wrappedTip(text));
}

} // namespace

LabelsPage::LabelsPage(SetupModel& model)
    : m_model(model),
      m_accuracy(new QLabel),
      m_details(new ElidedLabel),
      m_notes(caption("dataNotes")),
      m_advice(new StatusLabel),
      m_remedies(new RemedyPanel(model)),
      m_matrixHeading(heading({})),
      m_matrixCaption(caption("matrixCaption")),
      m_mapCaption(caption("mapCaption")),
      m_x(comboBox("mapX")),
      m_y(comboBox("mapY")),
      m_confusion(new ConfusionView),
      m_regions(new RegionView),
      m_queries(new QueryPanel) {
    m_accuracy->setObjectName("accuracy");
    m_accuracy->setFont(scaledFont(font(), 1.6, true));
    m_details->setObjectName("accuracyDetails");
    m_advice->setObjectName("advice");
    m_x->setAccessibleName("Feature across the map");
    m_y->setAccessibleName("Feature up the map");
    QBoxLayout* plane = row({heading("Regions")}, 4);
    plane->addSpacing(6);
    for (QComboBox* box : {m_x, m_y}) {
        box->setToolTip(box->accessibleName());
        box->setMaxVisibleItems(20);
        box->view()->setMinimumWidth(fontMetrics().horizontalAdvance('8') * 26);
        plane->addWidget(secondaryLabel(box == m_x ? "x" : " y"));
        plane->addWidget(box, 1);
        connect(box, &QComboBox::activated, this, &LabelsPage::choosePlane);
    }
    auto* grid = new QGridLayout;
    grid->setHorizontalSpacing(24);
    grid->setVerticalSpacing(3);
    grid->addWidget(m_matrixHeading, 0, 0);
    grid->addLayout(plane, 0, 1);
    grid->addWidget(m_confusion, 1, 0);
    grid->addWidget(m_regions, 1, 1);
    grid->addWidget(m_matrixCaption, 2, 0);
    grid->addWidget(m_mapCaption, 2, 1);
    grid->setColumnStretch(0, 5);
    grid->setColumnStretch(1, 6);

    QBoxLayout* headline = row({m_accuracy, m_details}, 12);
    headline->setStretch(1, 1);
    QBoxLayout* advice = row({m_advice, m_remedies});
    advice->setStretch(0, 1);
    QBoxLayout* all = column({m_notes, m_queries}, 6);
    all->insertLayout(0, headline);
    all->insertLayout(2, advice);
    all->insertLayout(3, grid, 1);
    all->insertSpacing(4, 4);
    all->setContentsMargins(panelMargin, 0, panelMargin, 6);
    setLayout(all);
    setAutoFillBackground(true);
    setFocusPolicy(Qt::ClickFocus);

    connect(m_confusion, &ConfusionView::cellChosen, m_queries, &QueryPanel::showCell);
    connect(m_queries, &QueryPanel::queryChanged, m_regions, &RegionView::setQuery);
}

void LabelsPage::setFrame(const DisplayFramePtr& display) {
    m_latest = display;
    if (!display)
        return adopt({}, {});
    m_background.run(
        [display](std::stop_token) {
            const Result& result = display->scene->result;
            const auto& problem = result.input.data.problem();
            return Findings{std::make_shared<const Confusion>(problem, std::get<Labels>(result.output)),
                            display->algorithm->advise
                                ? display->algorithm->advise(result.input.data, display->params)
                                : Message()};
        },
        [this, display](const Findings& findings) {
            if (m_latest)
                adopt(display, findings);
        },
        [this](const QString& message) {
            setFrame({});
            setCaption(m_details, message);
        });
}

void LabelsPage::adopt(const DisplayFramePtr& display, const Findings& findings) {
    const auto& [confusion, advice] = findings;
    const std::shared_ptr<const Scene> scene = display ? display->scene : nullptr;
    m_advice->setStatus(Tone::Neutral,
                        "Hint: " + qs(withLabels(advice, &m_model.algorithm(), Remedies::AsButtons)) + '.');
    m_advice->setVisible(!advice.empty());
    m_remedies->offerFor(advice);
    m_confusion->setConfusion(confusion);
    m_regions->setScene(scene);
    m_queries->setScene(scene);
    m_background.discard(std::exchange(m_shown, display));
    m_queries->setEnabled(scene != nullptr);
    if (!scene) {
        m_accuracy->clear();
        m_details->clear();
        return;
    }
    const auto& problem = scene->result.input.data.problem();
    showHeadline(*display, problem);
    showPlane(*scene, problem);
    const bool matrix = !confusion->cells.empty();
    m_matrixHeading->setText(matrix ? "Confusion matrix" : "Labels given");
    setCaption(
        m_matrixCaption,
        (confusion->classes.count() > ConfusionView::mostClasses ? QString("The first %1 of %L2 classes. ")
                                                                       .arg(ConfusionView::mostClasses)
                                                                       .arg(confusion->classes.count())
                                                                 : QString()) +
            (matrix ? "Rows: true class. Columns: label given." : "The queries bring no true labels."));
}

void LabelsPage::showHeadline(const DisplayFrame& display, const Problem& problem) {
    const Labels& labels = std::get<Labels>(display.scene->result.output);
    QStringList details;
    if (labels.known > 0) {
        m_accuracy->setText(shareCorrect(labels) + " correct");
        details += QString("%L1 of ").arg(labels.correct) +
                   qs(problem.split ? counted(labels.known, "held-back row", "held-back rows")
                                    : counted(labels.known, "query", "queries"));
    } else {
        m_accuracy->setText(qs(summarise(labels)));
    }
    if (const auto& other = display.scene->comparison; other && std::get<Labels>(other->output).known > 0)
        details += shareCorrect(std::get<Labels>(other->output)) + " with " + display.otherName;
    details += qs(labels.detail);
    details.removeAll(QString());
    setCaption(m_details, details.join("  ·  "));

    QStringList worded;
    for (const Message& note : problem.notes)
        worded += qs(withLabels(note, display.algorithm.get()));
    // The status line names the file.
    const QString notes = worded.join("; ").remove(qs(display.input) + ": ");
    setCaption(m_notes, capitalised(notes));
    m_notes->setVisible(!notes.isEmpty());
}

void LabelsPage::showPlane(const Scene& scene, const Problem& problem) {
    QStringList names;
    for (int feature = 0; feature < std::min(problem.dimensions(), mostListedFeatures); ++feature)
        names += qs(problem.encoding.featureName(feature));
    const bool renamed = std::exchange(m_featureNames, names) != names;
    for (QComboBox* box : {m_x, m_y}) {
        if (renamed) {
            box->clear();
            box->addItems(names);
        }
        box->setEnabled(names.size() > 1);
    }
    if (!scene.regions)
        return setCaption(m_mapCaption, {});
    const RegionMap& map = *scene.regions;
    m_x->setCurrentIndex(map.x.feature);
    m_y->setCurrentIndex(map.y.feature);
    const bool allRows = std::ssize(map.points) == problem.training.count();
    setCaption(m_mapCaption,
               map.slice ? QString("A cut through the model, the other features at %1.")
                               .arg(problem.queries.isSparse() ? "0" : "their mean")
                         : QString("Learnt from %1 of %2 rows.")
                               .arg(problem.dimensions() > 2 ? "only these two features" : "both features",
                                    allRows ? "all training" : QString("%L1").arg(map.points.size())));
}

void LabelsPage::choosePlane() {
    Plane plane{m_x->currentIndex(), m_y->currentIndex()};
    if (plane.x == plane.y && m_shown &&
        m_shown->scene->regions) // Choosing the other axis's feature swaps the two.
        plane = {m_shown->scene->regions->y.feature, m_shown->scene->regions->x.feature};
    m_model.setPlane(plane);
}

} // namespace framerace::ui
