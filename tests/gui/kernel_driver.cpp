#include "tests/gui/kernel_driver.h"

#include "gui/workshop/code_editor.h"

#include <QMessageBox>

namespace framerace::test {

QByteArray kernelGiving(const QByteArray& value, const QByteArray& before) {
    return R"(#include <framerace/kernel.h>
#include <cstdio>
void run(const framerace::Call& call) {
    const auto* in = call.input<std::uint8_t>();
    [[maybe_unused]] const int add = call.integer("add");
    )" + before +
           R"(
    for (int i = 0; i < call.width * call.height * call.channels; ++i)
        call.output<std::uint8_t>()[i] = )" +
           value + ";\n}\n";
}

QString writeKernelFolder(const Sandbox& box, const QByteArray& keys) {
    QDir().mkpath(box.path("my kernel"));
    box.write("my kernel/algorithm.json", R"({"format": 1, "title": "Invert <b>", )" + keys + R"(,
 "parameters": [{"id": "add", "type": "integer", "default": 0, "min": 0, "max": 50}]})");
    box.write("my kernel/reference.cpp", kernelGiving("255 - in[i] + add"));
    box.write("my kernel/fast.cpp", kernelGiving("~in[i] + add"));
    return QFileInfo(box.path("my kernel")).canonicalFilePath();
}

QString KernelDriver::question() const {
    const auto* box = window.findChild<QMessageBox*>("runCodeQuestion");
    return box && box->isVisible() ? box->text() : QString();
}

bool KernelDriver::openKernel(const QString& folder) {
    window.open(folder);
    if (!QTest::qWaitFor([this] { return !question().isEmpty(); }, patienceMs))
        return false;
    button("runCode").click();
    return shows(1);
}

bool KernelDriver::shows(int version) {
    return QTest::qWaitFor([&] { return workshop().runningVersion() == version && !workshop().compiling(); }, patienceMs) &&
           settle() && viewer().shown()->algorithm == job().algorithm;
}

bool KernelDriver::timed(int version, const std::string& backend) {
    return QTest::qWaitFor(
        [&] {
            const custom::Version* found = workshop().history().find(version);
            return found && found->timesAt(workshop().setting()).contains(backend);
        },
        patienceMs);
}

int KernelDriver::offset() const {
    const Result& result = scene().result;
    return (std::get<Picture>(result.output).pixels.row(0)[0] + 1 + result.input.view().row(0)[0]) % 256;
}

void KernelDriver::typeInto(const QString& file, const QString& text) {
    trigger("file:" + file);
    window.activateWindow();
    editorOf(file).setFocus();
    QTest::keyClick(&editorOf(file), Qt::Key_Home, Qt::ControlModifier);
    QTest::keyClicks(&editorOf(file), text);
}

std::string KernelDriver::textOf(const QString& file) const {
    return static_cast<ui::CodeEditor&>(editorOf(file)).contents();
}

} // namespace framerace::test
