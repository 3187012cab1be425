#pragma once

// True boxes: where the objects in a set of pictures really are.

#include "engine/model/job.h"
#include "kernels/core/geometry.h"

#include <stop_token>

namespace framerace {

/// A box whose edges may lie between pixels.
struct Area {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    static Area of(const Box& box) { return {1.0 * box.x, 1.0 * box.y, 1.0 * box.width, 1.0 * box.height}; }
    bool operator==(const Area&) const = default;
};

enum class TruthMark {
    None,
    Ignore, ///< One object that a detector need not find, such as a "difficult" one.
    Crowd,  ///< A region with any number of such objects.
};

struct TrueBox {
    Area area;
    std::string label; ///< Empty if the format has none.
    TruthMark mark = TruthMark::None;

    bool operator==(const TrueBox&) const = default;
};

/// The true boxes of one picture.
struct TruthEntry {
    std::string picture;               ///< As the file names it. For YOLO it is the label file's path.
    std::optional<std::int64_t> frame; ///< Only our CSV has it.
    std::string file;                  ///< Where the entry stands.
    int line = 0;
    Size size;             ///< The picture's, if the file states it.
    bool relative = false; ///< The numbers are shares of the picture's size, as in YOLO.
    std::vector<TrueBox> boxes;

    /// The boxes in the pixels of the decoded picture. They are scaled if the entry states another size of
    /// the same shape.
    std::vector<TrueBox> boxesOn(Size decoded) const;
    /// What to tell the user if the entry does not fit a picture of that size; mostly empty.
    std::string misfit(Size decoded) const;

    bool operator==(const TruthEntry&) const = default;
};

/// If a folder holds several formats, the earliest of these is read.
enum class TruthFormat { Voc, Yolo, Coco, Dlib, OpenCv, Csv };

/// Such as "COCO JSON".
std::string toText(TruthFormat format);

struct Truth {
    std::string path;
    TruthFormat format = TruthFormat::Coco;
    std::vector<TruthEntry> entries;
    std::vector<std::string> notes; ///< What was passed over.
};

/// Reads a file, or the files in a folder and its sub-folders. Their content decides the format. Throws
/// InputError, naming the file and the line, and Cancelled.
Truth readTruth(const std::string& path, const std::stop_token& stop = {});

/// True if the file begins as true boxes in JSON, XML or CSV do. The plain text formats look like data sets,
/// and do not count.
bool startsLikeTruth(const std::string& path);

/// The same as readTruth() for the bytes of one file.
Truth parseTruth(const std::string& name, std::string bytes, const std::stop_token& stop = {});

/// Writes COCO JSON, dlib XML or our CSV, by the extension and atomically. No entry may be `relative`. Throws
/// InputError, also if the format cannot hold the entries.
void writeTruth(const std::vector<TruthEntry>& entries, const std::string& path);

/// The labels of the boxes, in alphabetical order.
std::vector<std::string> labelsOf(const Truth& truth);

/// Whether a box counts when only `label` is wanted. Every box does if that is empty, and so does a marked
/// box that has no label.
bool countsFor(const TrueBox& box, const std::string& label);

/// Removes the boxes that do not count for the label. Throws InputError, listing the labels, if no box has
/// it.
void keepLabel(Truth& truth, const std::string& label);

/// A frame of the input.
struct PictureName {
    std::string path;
    std::optional<std::int64_t> frame; ///< Frame::index, if the file is a video or has several pages.

    bool operator==(const PictureName&) const = default;
};

struct MatchedTruth {
    /// One for each picture, in their order. A picture without an entry is unlabelled, and must not be
    /// scored.
    std::vector<std::optional<TruthEntry>> pictures;
    std::vector<TruthEntry> unused; ///< The entries that match no picture.
    /// Those of the Truth, and what matched nothing. If there are unlabelled pictures, the last counts them.
    std::vector<std::string> notes;
};

/// Gives each picture the entry whose name fits it best: by the path from the entry's file, else by as much
/// of the path's end as agrees, else without case and extension. Throws InputError if nothing matches.
MatchedTruth matchTruth(const Truth& truth, const std::vector<PictureName>& pictures);

/// readTruth(), keepLabel() and matchTruth() in one. It adds a note if several labels count as one.
MatchedTruth loadTruth(const std::string& path, const std::vector<PictureName>& pictures,
                       const std::string& label = {}, const std::stop_token& stop = {});

/// Moves boxes from the decoded picture to the one that makeInput() makes of it. They then compare with
/// detections that inFrame() has placed. A box whose centre the algorithm does not see is marked Ignore.
std::vector<TrueBox> framedBoxes(std::vector<TrueBox> boxes, Size decoded, const Framing& framing);

/// The way back, for a box that was drawn on the framed picture.
Area unframed(Area area, Size decoded, const Framing& framing);

} // namespace framerace
