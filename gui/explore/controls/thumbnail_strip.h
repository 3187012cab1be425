#pragma once

#include "engine/model/frame.h"

#include <QListView>

namespace framerace::ui {

class LiveController;
class ThumbnailModel;

/// The pictures of a folder in a row. A click shows that picture. It hides for any other input.
class ThumbnailStrip : public QListView {
public:
    explicit ThumbnailStrip(LiveController& live);

    /// Marks the file that the frame is from, and scrolls to it.
    void showPosition(const Frame& frame);

protected:
    void wheelEvent(QWheelEvent* event) override;

private:
    void sync();
    void markPosition();

    LiveController& m_live;
    ThumbnailModel* m_files;
    bool m_listed = false; ///< The model has been told of the input that is open.
    std::int64_t m_position = 0;
};

} // namespace framerace::ui
