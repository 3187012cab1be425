#pragma once

#include "gui/explore/truth/truth_model.h"
#include "gui/explore/viewer/viewer.h"

namespace framerace::ui {

/// Lets the user draw, move and resize the true boxes of the picture on show, and rings the current mistake.
/// On an unlabelled picture it offers the detections, which become true boxes with the first change.
class BoxEditor : public QObject, public ViewerTool {
    Q_OBJECT
public:
    BoxEditor(TruthModel& truth, Viewer& viewer);

    void setEditing(bool editing);
    bool hasSelection() const { return m_selected >= 0; }
    /// Empty if the box has none, or no box is selected.
    std::string selectedLabel() const { return hasSelection() ? m_boxes[m_selected].label : ""; }

    void deleteSelected();
    void relabelSelected(const std::string& label);
    void toggleIgnored();
    /// Makes a true box of every detection that has none. A picture without either is then labelled as empty.
    void keepDetections();

    void pointOut(const std::optional<Mistake>& mistake);

    void paint(QPainter& painter) override;
    std::optional<Qt::CursorShape> cursorAt(const QPointF& point,
                                            Qt::KeyboardModifiers modifiers) const override;
    void press(const QPointF& point, Qt::KeyboardModifiers modifiers) override;
    void move(const QPointF& point) override;
    void release() override;

Q_SIGNALS:
    void selectionChanged();

private:
    /// What a press takes hold of: some edges of a box, all of it if there are none, or no box.
    struct Grip {
        int box = -1;
        Qt::Edges edges;
    };
    struct Drag {
        Grip grip;
        QPointF from; ///< These three are on the framed picture.
        QRectF start;
        QRectF now;
        bool moved = false;
    };

    bool active() const;
    void refresh();
    void select(int box);
    void commit();
    void addDetections();
    Grip gripAt(const QPointF& point) const;
    QRectF framedRect(int box) const;
    QRectF onScreen(const QRectF& framed) const;
    Area decodedArea(const QRectF& framed) const;

    TruthModel& m_truth;
    Viewer& m_viewer;
    bool m_editing = false;
    DisplayFramePtr m_display;
    std::vector<TrueBox> m_boxes; ///< Of all labels, on the decoded picture.
    bool m_offered = false;       ///< They are only the detections of an unlabelled picture.
    int m_selected = -1;
    std::optional<Drag> m_drag;
    std::optional<Mistake> m_mistake;
};

} // namespace framerace::ui
