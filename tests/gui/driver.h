#pragma once

// Works the real window as a user would, and reads what it shows.

#include "gui/explore/viewer/viewer.h"
#include "gui/main_window.h"
#include "gui/notice.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QTemporaryDir>

namespace framerace::test {

/// Long enough for a sanitizer build on a busy machine; a passing test never waits it out.
inline constexpr int patienceMs = 60'000;

/// Sends settings and the cache to a fresh folder, so that each test starts as a first launch.
class Sandbox {
public:
    Sandbox();

    QString path(const QString& name) const { return m_folder.filePath(name); }
    QString write(const QString& name, const QByteArray& contents) const;
    /// A seeded picture; returns its path.
    QString picture(const QString& name, Size size, int seed = 1) const;
    /// A folder of `count` different pictures.
    QString album(const QString& name, int count, Size size = {160, 120}) const;
    /// A video of an album, or "" without the video module.
    QString clip(const QString& name, int frames) const;

private:
    QTemporaryDir m_folder;
};

/// Gives each test function a sandbox of its own.
class GuiSuite : public QObject {
    Q_OBJECT

protected:
    std::optional<Sandbox> m_box;

private Q_SLOTS:
    void init() { m_box.emplace(); }
};

class Driver {
public:
    explicit Driver(QSize size = {1366, 768});

    ui::MainWindow window{catalog()};

    /// The visible or hidden child of that name. Aborts if there is none.
    template <typename T>
    T& find(const QString& name = {}, const QObject* parent = nullptr) const {
        T* found = (parent ? parent : &window)->findChild<T*>(name);
        if (!found)
            qFatal("The window has nothing named \"%s\"", qPrintable(name));
        return *found;
    }
    /// Of the current algorithm; others may have a parameter of the same name.
    QWidget& editor(const QString& param) {
        return find<QWidget>("param:" + param,
                             &find<QWidget>("form:" + QString::fromStdString(job().algorithm->id)));
    }
    /// A control of a parameter's editor.
    template <typename T>
    T& control(const QString& param, const QString& name = {}) {
        return find<T>(name, &editor(param));
    }

    ui::Viewer& viewer() const { return find<ui::Viewer>(); }
    /// An empty one while there is none.
    const Scene& scene() const;
    const Job& job() { return window.model().job(); }
    QString text(const QString& label) const { return find<QLabel>(label).text(); }
    QString notice() const { return find<ui::Notice>("notice").text(); }
    QString stateNotice() const { return find<ui::Notice>("stateNotice").text(); }

    /// Waits until the screen shows the answer to the current set-up, on the back end that `auto` ends up
    /// with.
    [[nodiscard]] bool settle();
    [[nodiscard]] bool open(const QString& input);

    void trigger(const QString& action) const;
    void press(const QKeySequence& keys);
    /// Picks the entry of a combo box by its id, as a click on it does.
    void choose(const QString& box, const QString& id) const;
    void type(QWidget& box, const QString& text) const;
    void drag(QWidget& widget, const QPoint& from, const QPoint& to,
              Qt::KeyboardModifiers modifiers = {}) const;
    void drop(const QString& path);
    /// Answers the file dialog that is open.
    [[nodiscard]] bool pick(const QString& path);
};

/// What the engine gives for the job's first frame, or for `frame`, without the window.
Output expectedOutput(Job job, const std::optional<Frame>& frame = {});

/// Waits for the answer, and holds it to expectedOutput().
[[nodiscard]] bool showsExpected(Driver& app);

int countPixels(const QImage& image, QRgb colour);

} // namespace framerace::test

#define EVENTUALLY(condition) QTRY_VERIFY_WITH_TIMEOUT(condition, framerace::test::patienceMs)

#define EVENTUALLY_CONTAINS(text, part)                                                                      \
    QTRY_VERIFY2_WITH_TIMEOUT((text).contains(part), qPrintable(text), framerace::test::patienceMs)
