#include "gui/explore/controls/thumbnail_strip.h"

#include "gui/explore/controls/thumbnail_model.h"
#include "gui/explore/state/live_controller.h"
#include "gui/theme.h"

#include <QCoreApplication>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QWheelEvent>

namespace framerace::ui {
namespace {

constexpr QSize thumbnailCell(80, 62);
constexpr int thumbnailMargin = 4;

class ThumbnailPainter : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override { return thumbnailCell; }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const QVariant known = index.data(Qt::DecorationRole);
        const auto picture = known.value<QImage>();
        QRect place = option.rect.marginsRemoved(QMargins() + thumbnailMargin);
        painter->save();
        painter->setRenderHints(QPainter::SmoothPixmapTransform | QPainter::Antialiasing);
        if (picture.isNull()) {
            painter->fillRect(place, option.palette.base());
            painter->setPen(toneColour(Tone::Bad, option.palette));
            painter->drawText(place, Qt::AlignCenter, known.isValid() ? "Cannot\nbe read" : "");
        } else {
            place = QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter,
                                        picture.size().scaled(place.size(), Qt::KeepAspectRatio), place);
            painter->drawImage(place, picture);
        }
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->setPen(QPen(option.palette.highlight(), 2));
            painter->drawRoundedRect(QRectF(place).adjusted(-2, -2, 2, 2), 3, 3);
        }
        painter->restore();
    }
};

} // namespace

ThumbnailStrip::ThumbnailStrip(LiveController& live)
    : m_live(live), m_files(new ThumbnailModel(2 * thumbnailCell.width(), this)) { // Sharp on dense screens.
    setObjectName("thumbnails");
    setAccessibleName("Pictures of the folder");
    setModel(m_files);
    setItemDelegate(new ThumbnailPainter(this));
    setFlow(QListView::LeftToRight);
    setUniformItemSizes(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus); // The transport's keys step through the pictures.
    setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setViewportMargins(6, 6, 6, 0);
    viewport()->setBackgroundRole(QPalette::Window);
    setFixedHeight(thumbnailCell.height() + 6);
    connect(this, &QListView::pressed, this, [this](const QModelIndex& index) {
        m_live.session().setPlaying(false);
        m_live.session().seek(m_files->firstFrameOf(index.row()));
    });
    connect(m_files, &ThumbnailModel::modelReset, this, [this] {
        setVisible(m_files->rowCount() > 1);
        markPosition();
    });
    connect(&live, &LiveController::statusChanged, this, &ThumbnailStrip::sync);
    hide();
}

void ThumbnailStrip::showPosition(const Frame& frame) {
    if (std::exchange(m_position, frame.index) != frame.index)
        markPosition();
}

void ThumbnailStrip::markPosition() {
    setCurrentIndex(m_files->index(m_files->rowOfFrame(m_position)));
    scrollTo(currentIndex());
}

void ThumbnailStrip::wheelEvent(QWheelEvent* event) {
    QCoreApplication::sendEvent(horizontalScrollBar(), event);
}

void ThumbnailStrip::sync() {
    const SourceStatus& source = m_live.source();
    const bool open = source.state != SourceState::Opening;
    if (std::exchange(m_listed, open) || !open)
        return;
    const Job& job = m_live.sent().job;
    m_files->setFolder(source.info.kind == SourceKind::Folder && !isRemoteName(job.input) ? job.input : "",
                       job.reading);
}

} // namespace framerace::ui
