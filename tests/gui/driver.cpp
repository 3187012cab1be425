#include "tests/gui/driver.h"

#include "engine/media/image_file.h"
#include "engine/run/export.h"
#include "engine/run/open_input.h"
#include "gui/explore/pages/result_stack.h"
#include "tests/support/catalog.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QPointer>
#include <QSettings>

namespace framerace::test {

Sandbox::Sandbox() {
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, path("settings"));
    qputenv("XDG_DATA_HOME", path("share").toUtf8());
    qputenv("XDG_CACHE_HOME", path("cache").toUtf8());
}

QString Sandbox::write(const QString& name, const QByteArray& contents) const {
    QFile file(path(name));
    if (!file.open(QIODevice::WriteOnly) || file.write(contents) != contents.size())
        qFatal("Cannot write %s", qPrintable(file.fileName()));
    return file.fileName();
}

QString Sandbox::picture(const QString& name, Size size, int seed) const {
    std::mt19937 random(seed);
    writeImage(randomPicture(size, 3, random).view(), path(name).toStdString());
    return path(name);
}

QString Sandbox::album(const QString& name, int count, Size size) const {
    QDir().mkpath(path(name));
    for (int i = 0; i < count; ++i)
        picture(QString("%1/%2.bmp").arg(name).arg(i, 3, 10, QChar('0')), size, i + 1);
    return path(name);
}

QString Sandbox::clip(const QString& name, int frames) const {
    Job job = jobOf("canny");
    job.input = album(name + "-frames", frames).toStdString();
    job.backend = "cpu";
    try {
        exportAll(job, path(name).toStdString(), {}, {}, {});
    } catch (const UnavailableError&) {
        return {};
    }
    return path(name);
}

Driver::Driver(QSize size) {
    for (QComboBox* box : window.findChildren<QComboBox*>())
        new QAbstractItemModelTester(box->model(), box);
    if (size.isValid())
        window.resize(size);
    window.show();
    window.activateWindow();
    if (!QTest::qWaitForWindowActive(&window))
        qWarning("The window did not become active, so shortcuts will not work");
}

const Scene& Driver::scene() const {
    static const Scene none;
    return viewer().shown() && viewer().shown()->scene ? *viewer().shown()->scene : none;
}

bool Driver::settle() {
    return QTest::qWaitFor(
        [this] {
            return window.hardware().state() != ui::GpuState::Starting && !window.live().busy() &&
                   viewer().shown() && find<ui::ResultStack>().upToDate();
        },
        patienceMs);
}

bool Driver::open(const QString& input) {
    window.open(input);
    return QTest::qWaitFor([&] { return viewer().shown() && viewer().shown()->input == input.toStdString(); },
                           patienceMs);
}

void Driver::trigger(const QString& action) const {
    find<QAction>(action).trigger();
}

void Driver::press(const QKeySequence& keys) {
    window.activateWindow();
    if (QTest::qWaitForWindowActive(&window))
        QTest::keySequence(window.focusWidget() ? window.focusWidget() : &window, keys);
}

void Driver::choose(const QString& box, const QString& id) const {
    auto& combo = find<QComboBox>(box);
    const int index = combo.findData(id);
    QVERIFY2(index >= 0, qPrintable(id));
    combo.setCurrentIndex(index);
    Q_EMIT combo.activated(index);
}

void Driver::type(QWidget& box, const QString& text) const {
    box.setFocus();
    QTest::keySequence(&box, QKeySequence::SelectAll);
    QTest::keyClicks(&box, text);
    QTest::keyClick(&box, Qt::Key_Return);
}

void Driver::drag(QWidget& widget, const QPoint& from, const QPoint& to,
                  Qt::KeyboardModifiers modifiers) const {
    constexpr int steps = 8;
    QTest::mousePress(&widget, Qt::LeftButton, modifiers, from);
    for (int step = 1; step <= steps; ++step)
        QTest::mouseMove(&widget, from + (to - from) * step / steps);
    QTest::mouseRelease(&widget, Qt::LeftButton, modifiers, to);
}

void Driver::drop(const QString& path) {
    QMimeData content;
    content.setUrls({QUrl::fromLocalFile(path)});
    QDragEnterEvent enter(window.rect().center(), Qt::CopyAction, &content, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &enter);
    QVERIFY(enter.isAccepted());
    QDropEvent release(window.rect().center(), Qt::CopyAction, &content, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &release);
}

bool Driver::pick(const QString& path) {
    const QPointer<QFileDialog> dialog = window.findChild<QFileDialog*>();
    if (!dialog)
        return false;
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    find<QLineEdit>("fileNameEdit", dialog).setText(path);
    static_cast<QDialog*>(dialog.data())->accept();
    return QTest::qWaitFor([&] { return dialog.isNull(); });
}

Output expectedOutput(Job job, const std::optional<Frame>& frame) {
    job.backend = "cpu";
    return Runner().run(job, makeInput(frame ? *frame : readFirstFrame(job.input), job)).output;
}

bool showsExpected(Driver& app) {
    return app.settle() && app.viewer().shown()->scene &&
           app.job().algorithm->compare(app.scene().result.output, expectedOutput(app.job())).identical();
}

int countPixels(const QImage& image, QRgb colour) {
    int count = 0;
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x)
            count += (image.pixel(x, y) & RGB_MASK) == colour ? 1 : 0;
    }
    return count;
}

} // namespace framerace::test
