#include "gui/explore/pages/query_panel.h"

#include "gui/explore/pages/row_model.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QListView>
#include <QPainter>
#include <QScrollBar>
#include <QSpinBox>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr int pictureSide = 56;
constexpr int pictureMargin = 5;
constexpr int queriesAtOnce = 100;
constexpr int tableRows = 5;
constexpr int fittedColumns = 24;

/// A row's picture above its label and its distance or verdict. A query beside neighbours is framed.
class PictureDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const override {
        return {pictureSide + 2 * pictureMargin, pictureSide + 2 * option.fontMetrics.height() + 8};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const QRect frame(option.rect.topLeft() + QPoint(pictureMargin, 4), QSize(pictureSide, pictureSide));
        if (index.row() == 0) {
            painter->fillRect(frame.adjusted(-4, -4, 4, 4), option.palette.highlight());
            painter->fillRect(frame.adjusted(-2, -2, 2, 2), option.palette.window());
        }
        const auto picture = index.data(RowModel::pictureRole).value<QImage>();
        painter->setRenderHint(QPainter::SmoothPixmapTransform, picture.width() > pictureSide);
        painter->drawImage(frame, picture);

        const QFontMetrics& metrics = option.fontMetrics;
        QRect line(option.rect.left(), frame.bottom() + 6, option.rect.width(), metrics.height());
        const QModelIndex label = index.siblingAtColumn(RowModel::Label);
        const int key = metrics.height() - 2;
        const QString name =
            metrics.elidedText(label.data().toString(), Qt::ElideRight, line.width() - key - 4);
        const int left = line.center().x() - (key + 2 + metrics.horizontalAdvance(name)) / 2;
        label.data(Qt::DecorationRole).value<QIcon>().paint(painter, {left, line.top() + 1, key, key});
        painter->setPen(option.palette.text().color());
        painter->drawText(line.adjusted(left + key + 2 - line.left(), 0, 0, 0), Qt::AlignVCenter, name);

        const QModelIndex remark = index.siblingAtColumn(RowModel::Remark);
        line.translate(0, metrics.height());
        painter->setPen(remark.data(Qt::ForegroundRole).value<QColor>());
        painter->drawText(line, Qt::AlignCenter,
                          metrics.elidedText(remark.data().toString(), Qt::ElideRight, line.width()));
    }
};

} // namespace

QueryPanel::QueryPanel()
    : m_rows(new RowModel(this)),
      m_heading(heading({})),
      m_filter(comboBox("queryFilter", 14)),
      m_place(new QSpinBox),
      m_total(secondaryLabel()),
      m_previous(
          makeAction(this, "previousQuery", "Previous query", {Qt::Key_BracketLeft}, symbol("previous"))),
      m_next(makeAction(this, "nextQuery", "Next query", {Qt::Key_BracketRight}, symbol("next"))),
      m_pictures(new QListView),
      m_table(new QTableView) {
    m_filter->setAccessibleName("Queries to step through");
    addChoice(m_filter, "All queries", "all");
    addChoice(m_filter, "Mistakes", "mistakes");
    m_place->setObjectName("queryNumber");
    m_place->setAccessibleName("Query");
    m_place->setKeyboardTracking(false);
    m_place->setButtonSymbols(QAbstractSpinBox::NoButtons);
    m_place->setAlignment(Qt::AlignRight);
    m_place->setFixedWidth(fontMetrics().horizontalAdvance("888888") + 20);
    m_total->setObjectName("queryTotal");

    m_pictures->setObjectName("queryPictures");
    m_pictures->setFlow(QListView::LeftToRight);
    m_pictures->setUniformItemSizes(true);
    m_pictures->setItemDelegate(new PictureDelegate(this));
    m_pictures->setFrameShape(QFrame::NoFrame);
    m_pictures->viewport()->setAutoFillBackground(false);
    m_pictures->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_table->setObjectName("queryTable");
    m_table->setShowGrid(false);
    m_table->setAlternatingRowColors(true);
    m_table->setWordWrap(false);
    m_table->verticalHeader()->hide();
    for (QAbstractItemView* view : std::initializer_list<QAbstractItemView*>{m_pictures, m_table}) {
        view->setAccessibleName("Rows");
        view->setFont(scaledFont(font(), 0.92));
        view->setModel(m_rows);
        view->setSelectionMode(QAbstractItemView::NoSelection);
        view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    }
    const int line = m_table->fontMetrics().height();
    const int bar = m_table->horizontalScrollBar()->sizeHint().height();
    m_table->verticalHeader()->setMinimumSectionSize(line);
    m_table->verticalHeader()->setDefaultSectionSize(line + 4);
    m_table->horizontalHeader()->setFixedHeight(line + 8);
    m_table->horizontalHeader()->setResizeContentsPrecision(tableRows * 2);
    m_table->setIconSize({line - 3, line - 3});
    m_table->setFixedHeight(line + 8 + tableRows * (line + 4) + 2 * m_table->frameWidth());
    m_pictures->setFixedHeight(pictureSide + 2 * line + 10 + bar);

    QBoxLayout* all = column({m_pictures, m_table}, 4);
    all->insertLayout(
        0, row({m_heading, nullptr, m_filter, toolButton(m_previous), m_place, m_total, toolButton(m_next)}));
    setLayout(all);
    m_table->hide();

    connect(m_filter, &QComboBox::activated, this, &QueryPanel::filter);
    connect(m_place, &QSpinBox::valueChanged, this, &QueryPanel::showQuery);
    connect(m_place, &QSpinBox::editingFinished, m_place, &QWidget::clearFocus);
    connect(m_previous, &QAction::triggered, m_place, &QSpinBox::stepDown);
    connect(m_next, &QAction::triggered, m_place, &QSpinBox::stepUp);
}

void QueryPanel::setScene(std::shared_ptr<const Scene> scene) {
    m_scene = std::move(scene);
    if (!m_scene)
        return m_rows->setEntries({}, {});
    const Input& input = m_scene->result.input;
    const Labels& labels = std::get<Labels>(m_scene->result.output);
    if (std::exchange(m_input, input.frame.name) != input.frame.name || labels.known == 0) {
        m_query = labels.known == 0 && m_query < std::ssize(labels.classes) ? m_query : 0;
        m_filter->removeItem(Cell);
        m_filter->setCurrentIndex(All);
    }
    const bool pictures = !input.data.problem().picture.empty();
    m_heading->setText(labels.nearest() ? "Query and its nearest neighbours" : "Queries");
    m_filter->setVisible(labels.known > 0);
    m_pictures->setVisible(pictures);
    m_table->setVisible(!pictures);
    filter();
}

void QueryPanel::showCell(int truth, int given) {
    const Classes& classes = m_scene->result.input.data.problem().encoding.classes;
    m_cell = {truth, given};
    m_query = 0;
    m_filter->removeItem(Cell);
    addChoice(m_filter, qs(classes.nameOf(truth) + " labelled " + classes.nameOf(given)), "cell");
    m_filter->setCurrentIndex(Cell);
    filter();
}

void QueryPanel::filter() {
    const std::vector<int>& truths = m_scene->result.input.data.problem().queries.labels;
    const std::vector<int>& givens = std::get<Labels>(m_scene->result.output).classes;
    const int wanted = m_filter->currentIndex();
    m_all = wanted == All;
    m_passing.clear();
    for (int query = 0; !m_all && query < std::ssize(truths); ++query)
        if (wanted == Cell ? m_cell == std::pair(truths[query], givens[query])
                           : truths[query] != unknownLabel && truths[query] != givens[query])
            m_passing.push_back(query);
    m_count = static_cast<int>(m_all ? givens.size() : m_passing.size());
    m_total->setText(QString("of %L1").arg(m_count));
    {
        const QSignalBlocker quiet(m_place);
        m_place->setRange(std::min(m_count, 1), m_count);
        m_place->setValue(
            1 + (m_all ? m_query
                       : static_cast<int>(std::ranges::lower_bound(m_passing, m_query) - m_passing.begin())));
    }
    showQuery();
}

void QueryPanel::showQuery() {
    auto problem = m_scene->result.input.data.sharedProblem();
    const Labels& labels = std::get<Labels>(m_scene->result.output);
    const int place = m_place->value() - 1;
    const NearestRows* nearest = labels.nearest();
    const int k = nearest ? nearest->rows.columns() : 0;
    std::vector<RowModel::Entry> entries;
    if (m_count > 0) {
        m_query = queryAt(place);
        for (int at = place; at < std::min(m_count, place + (k > 0 ? 1 : queriesAtOnce)); ++at)
            entries.push_back({true, queryAt(at), labels.classes[queryAt(at)]});
        for (int rank = 0; rank < k; ++rank) {
            const int neighbour = nearest->rows.row(m_query)[rank];
            entries.push_back({false, neighbour, problem->training.labels[neighbour],
                               nearest->distances.row(m_query)[rank]});
        }
    }
    m_rows->setEntries(std::move(problem), std::move(entries));
    for (int index = 0; !m_table->isHidden() && index < std::min(m_rows->columnCount({}), fittedColumns);
         ++index) {
        m_table->resizeColumnToContents(index);
        m_table->setColumnWidth(index, m_table->columnWidth(index) + 8);
    }
    m_previous->setEnabled(place > 0);
    m_next->setEnabled(place + 1 < m_count);
    Q_EMIT queryChanged(m_count > 0 ? m_query : -1);
}

} // namespace framerace::ui
