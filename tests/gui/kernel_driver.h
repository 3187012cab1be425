#pragma once

// What the two suites on a user's own kernels share.

#include "tests/gui/driver.h"

#include <QPushButton>

namespace framerace::test {

/// A source file whose `run` sets each byte of the output to `value`, which may use `in[i]`, `i` and `add`.
QByteArray kernelGiving(const QByteArray& value, const QByteArray& before = {});

/// A folder that inverts a picture, with `reference.cpp` and `fast.cpp`. `keys` are further ones of the
/// manifest.
QString writeKernelFolder(const Sandbox& box,
                          const QByteArray& keys = R"("input": "gray", "output": "picture")");

/// The same with a macro STEP, whose value 1 is slow, 3 does not compile, 4 is wrong and 5 crashes.
QString writeTunableFolder(const Sandbox& box);
/// The same with `card.cu`, which runs `beyond` threads past the end of the picture.
QString writeGpuFolder(const Sandbox& box, const QByteArray& beyond = "0");
/// Writes `bin/compute-sanitizer`, a script that only runs the command that it is given.
void writeSanitizerStandIn(const Sandbox& box);

class KernelDriver : public Driver {
public:
    ui::WorkshopModel& workshop() { return window.workshop(); }
    QPushButton& button(const QString& name) const { return find<QPushButton>(name); }
    QWidget& editorOf(const QString& file) const { return find<QWidget>("code:" + file); }
    /// The text of the question whether code may run; empty while there is none.
    QString question() const;

    /// Opens the folder, agrees to run it, and waits for its first version.
    [[nodiscard]] bool openKernel(const QString& folder);
    /// Waits until that version is compiled and its answer is on the screen.
    [[nodiscard]] bool shows(int version);
    /// Waits until the back end of that version has a time in the history.
    [[nodiscard]] bool timed(int version, const std::string& backend);
    /// The gray value of the result's first pixel minus that of the inverted input, modulo 256.
    int offset() const;
    /// Types at the start of a file in the built-in editor.
    void typeInto(const QString& file, const QString& text);
    std::string textOf(const QString& file) const;
};

} // namespace framerace::test
