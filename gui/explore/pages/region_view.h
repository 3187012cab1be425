#pragma once

#include "engine/live/live_session.h"

#include <QImage>
#include <QWidget>

namespace framerace::ui {

/// A classifier's regions over two features, with the rows that it learnt from and the chosen query.
class RegionView : public QWidget {
    Q_OBJECT
public:
    RegionView();

    /// `scene` is null or has labels.
    void setScene(std::shared_ptr<const Scene> scene);
    void setQuery(int query);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QRectF plot() const;
    void drawTicks(QPainter& painter, const RegionMap::Axis& axis, Qt::Orientation along) const;

    std::shared_ptr<const Scene> m_scene;
    QImage m_regions;
    int m_query = -1;
};

} // namespace framerace::ui
