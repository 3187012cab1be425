#include "engine/run/python_copy.h"

#include "engine/media/camera_address.h"
#include "engine/media/cameras.h"
#include "engine/media/image_file.h"
#include "engine/media/pictures/folder.h"
#include "engine/model/host.h"
#include "engine/run/open_input.h"
#include "engine/run/python_tables.h"
#include "engine/run/runner.h"
#include "engine/support/files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QImageReader>

#include <filesystem>

namespace framerace {

namespace {

/// The steps of makeInput().
void addFraming(PythonScript& script, const Job& job) {
    const Framing& framing = job.framing;
    const bool resized = framing.maxSide > 0 || (framing.size && framing.fit == Fit::Resize);
    if (framing.mirror)
        script.addStep("image = image[:, ::-1]");
    if ((resized || script.forOpenCv()) && worksOnGray(job))
        script.addStep("image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)");
    if (framing.size && framing.fit == Fit::Tile) {
        script.addStep(
            fmt::format(R"(image = image.take(range({}), 0, mode="wrap").take(range({}), 1, mode="wrap"))",
                        framing.size->height, framing.size->width));
    } else if (framing.size) {
        script.addStep(
            fmt::format("image = cv2.resize(image, ({}, {}), interpolation=cv2.INTER_LINEAR_EXACT)",
                        framing.size->width, framing.size->height));
    } else if (resized) {
        script.addStep(
            fmt::format("if (longest := max(image.shape[:2])) > {0}:\n"
                        "    size = [max((side * {0} + longest // 2) // longest, 1) for side in "
                        "image.shape[1::-1]]\n"
                        "    image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR_EXACT)",
                        framing.maxSide));
    }
    if (const auto& region = framing.region)
        script.addStep(fmt::format("image = image[{}:{}, {}:{}]  # The result is relative to this region.",
                                   region->y, region->y + region->height, region->x,
                                   region->x + region->width));
    if (resized)
        script.addImport("cv2");
    if (job.steadying != Steadying())
        script.addNote("The code gives the boxes as they are found, neither followed nor merged.");
}

/// Adds a note unless cv2.imread() gives the pixels that we read from this file.
void checkPicture(PythonScript& script, const Job& job, const std::string& file) {
    if (isSampleName(file))
        return;
    QImageReader reader(QString::fromStdString(file));
    reader.setDecideFormatFromContent(true);
    const QPixelFormat pixels = QImage::toPixelFormat(reader.imageFormat());
    const bool known = QByteArrayList{"png", "jpeg", "bmp", "pgm", "ppm", "pbm"}.contains(reader.format());
    const bool deep = pixels.redSize() > 8; // Also the size of a gray value.
    if (!known || deep || pixels.alphaUsage() == QPixelFormat::UsesAlpha || job.reading.range)
        script.addNote(
            "OpenCV may read this picture differently or not at all, because of its format, depth or "
            "transparency.");
}

std::vector<std::string> folderReading(PythonScript& script, const Job& job) {
    const std::vector<std::string> files = listPictures(job.input, job.reading.recursive).pictures;
    std::set<std::string> suffixes;
    for (const std::string& file : files)
        if (suffixes.insert(pythonString('.' + extensionOf(file))).second && script.notes().empty())
            checkPicture(script, job, file);
    script.addImport("pathlib", "Path");
    return {fmt::format(R"(for path in sorted(Path({}).{}("*")):)", pythonPath(job.input, ""),
                        job.reading.recursive ? "rglob" : "glob"),
            fmt::format("    if path.suffix.lower() in [{}]:", fmt::join(suffixes, ", ")),
            "        result = process(cv2.imread(str(path)))"};
}

std::vector<std::string> pictureReading(PythonScript& script, const Job& job) {
    const std::string& input = job.input;
    const auto camera = parseCameraInput(input);
    std::error_code ignored;
    if (isRemoteName(input) || std::filesystem::is_fifo(input, ignored)) {
        script.addNote("The input is no file on this machine, so call process() with your own BGR picture.");
        return {};
    }
    script.addImport("cv2");
    if (std::filesystem::is_directory(input, ignored))
        return folderReading(script, job);
    if (!camera && !isNetworkAddress(input) && isImageFile(input)) {
        checkPicture(script, job, input);
        return {"result = process(cv2.imread(" + pythonPath(input, "png") + "))"};
    }
    if (isNetworkAddress(input))
        script.addNote("If the camera has a password, add it to the address.");
    else if (!camera)
        script.addNote("OpenCV converts a video's colours in its own way, so single pixels may differ.");
    std::vector<std::string> lines{
        fmt::format("video = cv2.VideoCapture({})", camera                    ? std::to_string(camera->index)
                                                    : isNetworkAddress(input) ? pythonString(input)
                                                                              : pythonPath(input, ""))};
    if (camera && camera->mode)
        lines.push_back(fmt::format("video.set(cv2.CAP_PROP_FRAME_WIDTH, {})\n"
                                    "video.set(cv2.CAP_PROP_FRAME_HEIGHT, {})",
                                    camera->mode->size.width, camera->mode->size.height));
    lines.emplace_back("while (frame := video.read()[1]) is not None:\n    result = process(frame)");
    return lines;
}

} // namespace

PythonCopy toPython(const Job& job, PythonLibrary library, bool useGpu, const std::stop_token& stop) {
    const Algorithm& algorithm = *job.algorithm;
    if (!algorithm.writePython)
        throw InputError(algorithm.title + " is neither in Framerace's package nor in OpenCV");
    check(job);
    const bool table = algorithm.input == InputKind::Table;
    if (table && std::ranges::any_of(filesOf(job), isRemoteName))
        throw InputError("the data set lies on another machine");
    PythonScript script(library, job, backendOf(job, useGpu).kind,
                        table ? makeInput(readFirstFrame(job, stop), job, HostMemory::Pageable, stop).data
                              : Data());
    const std::vector<std::string> main =
        table ? pythonTableReading(script, job, stop) : pictureReading(script, job);
    if (table)
        addPythonScaling(script);
    else
        addFraming(script, job);
    algorithm.writePython(script);
    const char* signature = !table                          ? "process(image)"
                            : script.data().problem().model ? "classify(queries)"
                                                            : "classify(train, labels, queries)";
    return {script.text(signature, main), script.notes()};
}

} // namespace framerace
