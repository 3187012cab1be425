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

QString writeTunableFolder(const Sandbox& box) {
    const QString folder = writeKernelFolder(
        box,
        R"("input": "gray", "output": "picture", "tuning": {"STEP": [1, 5, 2,  3, 4], "UNUSED": [1, 2]})");
    box.write("my kernel/fast.cpp", kernelGiving("~in[i] + (STEP == 4)", R"(
    static_assert(STEP != 3, "three is out");
    if (STEP == 5) *static_cast<volatile int*>(nullptr) = 1;
    for (volatile int wait = 0; STEP == 1 && wait < 20000000;) wait = wait + 1;)"));
    return folder;
}

QString writeGpuFolder(const Sandbox& box, const QByteArray& beyond) {
    const QString folder = writeKernelFolder(
        box, R"("input": "gray", "output": "picture", "tuning": {"BLOCK": [256, 32, 2048]})");
    box.write("my kernel/card.cu", R"(#include <framerace/kernel.h>
#include <cstdio>
__global__ void invert(const std::uint8_t* in, std::uint8_t* out, int count, int add) {
    __shared__ std::uint8_t staged[2048];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = i < count ? in[i] : 0;
    __syncthreads();
    if (i == 0 && add == 1) printf("from the GPU\n");
    if (i < count) out[i] = ~staged[threadIdx.x] + add;
}
void run(const framerace::Call& call) {
    const int count = call.width * call.height + )" +
                                       beyond + R"(;
    invert<<<(count + BLOCK - 1) / BLOCK, BLOCK, 0, call.stream()>>>(
        call.input<std::uint8_t>(), call.output<std::uint8_t>(), count, call.integer("add"));
}
)");
    return folder;
}

void writeSanitizerStandIn(const Sandbox& box) {
    QDir().mkpath(box.path("bin"));
    QFile::setPermissions(box.write("bin/compute-sanitizer", R"(#!/bin/sh
while [ "${1#--}" != "$1" ]; do shift; done
"$@" && echo "========= ERROR SUMMARY: 0 errors"
)"),
                          QFile::ReadOwner | QFile::ExeOwner);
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
    const auto runs = [&] {
        return workshop().runningVersion() == version && !workshop().compiling() && viewer().shown() &&
               viewer().shown()->algorithm == job().algorithm;
    };
    return QTest::qWaitFor(runs, patienceMs) && settle();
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
