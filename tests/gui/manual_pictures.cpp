// Makes the manual's screenshots by working the real window. Each test function is one scene, and can be
// named to make only its pictures. They are saved in the working folder.

#include "engine/custom/templates.h"
#include "engine/media/video_loader.h"
#include "engine/support/files.h"
#include "gui/fonts.h"
#include "tests/gui/kernel_driver.h"

#include <QApplication>
#include <QComboBox>
#include <QPainter>
#include <QScopeGuard>
#include <QSpinBox>
#include <fmt/format.h>

#include <numbers>

namespace framerace::test {
namespace {

constexpr QSize windowSize(1366, 820);

QImage sample(const std::string& name) {
    return QImage(QString::fromStdString(dataPath("samples/" + name + ".png")));
}

/// Draws the astronaut with her centre at that place, and returns where her face is.
QRectF drawAstronaut(QImage& picture, QPointF centre, double scale, double degrees = 0) {
    static const QImage astronaut = sample("astronaut");
    const QRectF face(177, 66, 95, 95);
    QPainter painter(&picture);
    painter.setRenderHints(QPainter::SmoothPixmapTransform | QPainter::Antialiasing);
    painter.translate(centre);
    painter.rotate(degrees);
    painter.scale(scale, scale);
    painter.translate(-astronaut.rect().center());
    painter.drawImage(0, 0, astronaut);
    QRectF found({}, face.size() * scale);
    found.moveCenter(painter.transform().map(face.center()));
    return found;
}

QImage blankPicture(QSize size) {
    QImage picture(size, QImage::Format_RGB32);
    picture.fill(QColor(52, 58, 70));
    return picture;
}

/// Fills the folder with pictures of the astronaut, some of them too small or too tilted for a detector.
/// Returns the path of their true boxes.
QString writeLabelledPictures(const QString& folder) {
    QDir().mkpath(folder);
    std::mt19937 random(1);
    std::uniform_real_distribution<double> scales(0.3, 0.62);
    std::uniform_real_distribution<double> angles(-27, 27);
    std::string truth;
    for (int index = 1; index <= 24; ++index) {
        QImage picture = blankPicture({960, 480});
        truth += fmt::format("{}.bmp 3", index);
        for (const int x : {170, 480, 790}) {
            const double scale = scales(random);
            const QRect face = drawAstronaut(picture, QPointF(x, 240), scale, angles(random)).toRect();
            truth += fmt::format(" {} {} {} {}", face.x(), face.y(), face.width(), face.height());
        }
        truth += '\n';
        picture.save(QString("%1/%2.bmp").arg(folder).arg(index));
    }
    writeFileAtomically(folder.toStdString() + ".txt", truth);
    return folder + ".txt";
}

/// Writes a video in which two pictures of the astronaut move about.
void writeFilm(const std::string& path) {
    constexpr Size size{1280, 720};
    constexpr int frames = 180;
    constexpr double fps = 30;
    const auto film = videoModule().createFile({.path = path, .name = path, .size = size, .fps = fps});
    for (int index = 0; index < frames; ++index) {
        const double angle = 2 * std::numbers::pi * index / frames;
        QImage picture = blankPicture({size.width, size.height});
        drawAstronaut(picture, {350 + 40 * std::cos(angle), 360 + 50 * std::sin(angle)}, 1.15);
        drawAstronaut(picture, {980 - 40 * std::sin(angle), 360 + 110 * std::cos(angle)}, 0.85);
        picture.convertTo(QImage::Format_BGR888);
        film->write({picture.constBits(), size.width, size.height, 3, std::size_t(picture.bytesPerLine())},
                    index / fps);
    }
    film->finish();
}

/// Lets the window run for a while, since its figures and charts are redrawn only a few times a second.
void shoot(Driver& app, const QString& name, int waitMs = 700) {
    QTest::qWait(waitMs);
    QVERIFY(app.window.grab().save(name + ".png"));
}

/// Waits until the race of the present set-up has a speedup that is not faded.
void race(Driver& app) {
    QVERIFY(app.settle());
    QTest::qWait(120); // The panel shows the previous race until it is refreshed.
    const auto& speedup = app.find<QLabel>("speedup");
    EVENTUALLY(speedup.text().contains("×") && speedup.foregroundRole() == QPalette::WindowText);
}

/// Runs Canny on a sample, and moves a slider to fill the live charts.
void findEdges(Driver& app, const std::string& input) {
    QVERIFY(app.settle());
    app.window.model().setInput(input, {.size = Size{1024, 1024}});
    app.window.model().setParam("low", 15.0);
    app.window.model().setParam("high", 45.0);
    for (const int size : {35, 27, 21, 17, 13}) {
        app.window.model().setParam("filter-size", size);
        race(app);
    }
}

void search(Driver& app) {
    app.find<QSpinBox>("holdOut").setValue(25);
    auto& start = app.find<QPushButton>("startSearch");
    start.click();
    EVENTUALLY(start.isVisible() && app.text("searchVerdict").contains("best setting"));
}

} // namespace

class ManualPictures : public GuiSuite {
    Q_OBJECT

private Q_SLOTS:
    void explore() {
        Driver app(windowSize);
        findEdges(app, "sample:astronaut");
        shoot(app, "explore");
    }

    void benchmark() {
        Driver app(windowSize);
        QVERIFY(app.settle());
        app.window.open(m_box->write("sweep.json", R"({"format": 1, "name": "Canny by image size",
            "job": {"algorithm": "canny", "input": "sample:astronaut", "fit": "tile"},
            "bench": {"quick": true, "backends": ["cpu", "opencv", "cuda"], "sweep": [{"name": "size",
                "values": ["64x48", "160x120", "320x240", "640x480", "1280x720", "1920x1080", "3840x2160"]}]}})"));
        EVENTUALLY(app.window.findChild<QLabel*>("verdict") && !app.text("verdict").isEmpty() &&
                   app.find<QPushButton>("startSweep").isVisible());
        shoot(app, "benchmark");

        app.trigger("editFigure");
        app.find<QComboBox>("figurePreset").setCurrentText("Two columns");
        app.trigger("addPanel");
        shoot(app, "figure-editor");
    }

    void tuneDetector() {
        const QString truth = writeLabelledPictures(m_box->path("portraits"));
        Driver app(windowSize);
        app.window.model().setAlgorithm("cascade");
        QVERIFY(app.open(m_box->path("portraits")));
        app.window.truth().load(truth);
        EVENTUALLY(app.window.truth().score() && !app.window.truth().scoring());
        app.trigger("nextMistake");
        race(app);
        shoot(app, "true-boxes");

        app.trigger("tune");
        search(app);
        shoot(app, "tune-detector");
    }

    void tuneClassifier() {
        Driver app(windowSize);
        app.trigger("tune");
        app.choose("tunedAlgorithm", "svm");
        search(app);
        shoot(app, "tune-classifier");
    }

    void live() {
        writeFilm(m_box->path("film.mp4").toStdString());
        Driver app(windowSize);
        app.window.model().setAlgorithm("cascade");
        app.window.model().setParam("min-neighbors", 8);
        QVERIFY(app.settle());
        QVERIFY(app.open(m_box->path("film.mp4")));
        app.trigger("track");
        shoot(app, "live", 4000);
    }

    /// A script stands in for ssh, so the host "lab" is this machine, and the link is a pipe.
    void server() {
        QDir().mkpath(m_box->path("bin"));
        QFile::setPermissions(m_box->write("bin/ssh", "#!/bin/sh\nexec sh\n"),
                              QFile::ReadOwner | QFile::ExeOwner);
        const QByteArray path = qgetenv("PATH");
        const auto restore = qScopeGuard([&] { qputenv("PATH", path); });
        qputenv("PATH", m_box->path("bin").toUtf8() + ':' + path);
        Driver app(windowSize);
        app.window.hosts().choose({.on = "lab"});
        EVENTUALLY(app.job().host);
        findEdges(app, "sample:camera");
        EVENTUALLY_CONTAINS(app.text("link"), "Against this computer");
        app.find<ui::Notice>("notice").hide();
        shoot(app, "server");
    }

    void kernel() {
        const QString folder = m_box->path("my-blur");
        custom::createFolder(folder.toStdString(), "blur");
        KernelDriver app;
        app.window.resize(1540, 920); // For the long lines of the code.
        QVERIFY(app.openKernel(folder));
        app.window.model().setInput("sample:astronaut", {.size = Size{1024, 1024}});
        app.window.model().setParam("radius", 8);
        if (app.window.hardware().state() == ui::GpuState::Ready)
            app.window.model().setBackend("tiled");
        app.trigger("file:tiled.cu");
        race(app);
        shoot(app, "kernel-window", 2000);

        app.trigger("showTuning");
        app.choose("tunedContender", "separable");
        if (app.window.hardware().state() == ui::GpuState::Ready) {
            EVENTUALLY(app.button("startTuning").isEnabled());
            app.button("startTuning").click();
            EVENTUALLY_CONTAINS(app.text("tuningStatus"), "is the fastest");
            race(app);
        }
        shoot(app, "kernel-tuning", 2000);
    }
};

} // namespace framerace::test

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("framerace-test");
    framerace::loadBundledFonts();
    QCursor::setPos(400, 20); // Off the buttons.
    framerace::test::ManualPictures scenes;
    return QTest::qExec(&scenes, argc, argv);
}

#include "manual_pictures.moc"
