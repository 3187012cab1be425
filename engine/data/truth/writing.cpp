#include "engine/data/truth.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <cmath>
#include <sstream>

namespace framerace {

namespace {

double hundredths(double value) {
    return std::round(value * 100) / 100;
}

std::string asCoco(const std::vector<TruthEntry>& entries) {
    std::vector<std::string> images;
    std::vector<std::string> annotations;
    std::vector<std::string> categories;
    std::map<std::string, std::size_t> ids;
    for (const TruthEntry& entry : entries) {
        Json image{{"id", images.size() + 1}, {"file_name", entry.picture}};
        if (entry.size.area() > 0)
            image.update({{"width", entry.size.width}, {"height", entry.size.height}});
        images.push_back(dumpJson(image));
        for (const auto& [area, label, mark] : entry.boxes) {
            const auto [id, fresh] = ids.emplace(label, ids.size() + 1);
            if (fresh)
                categories.push_back(dumpJson({{"id", id->second}, {"name", label}}));
            Json annotation{
                {"id", annotations.size() + 1},
                {"image_id", images.size()},
                {"category_id", id->second},
                {"bbox",
                 {hundredths(area.x), hundredths(area.y), hundredths(area.width), hundredths(area.height)}},
                {"area", hundredths(area.width * area.height)},
                {"iscrowd", mark == TruthMark::Crowd ? 1 : 0}};
            if (mark == TruthMark::Ignore)
                annotation["ignore"] = 1;
            annotations.push_back(dumpJson(annotation));
        }
    }
    // An item to a line, so that the file is easy to compare and to mend.
    return fmt::format(
        "{{\"info\": {{}},\n\"images\": [\n{}\n],\n\"annotations\": [\n{}\n],\n\"categories\": [\n{}\n]}}\n",
        join(images, ",\n"), join(annotations, ",\n"), join(categories, ",\n"));
}

std::string asDlib(const std::vector<TruthEntry>& entries, const std::string& path) {
    pugi::xml_document document;
    pugi::xml_node images = document.append_child("dataset").append_child("images");
    for (const TruthEntry& entry : entries) {
        pugi::xml_node image = images.append_child("image");
        image.append_attribute("file") = entry.picture.c_str();
        if (entry.size.area() > 0) {
            image.append_attribute("width") = entry.size.width;
            image.append_attribute("height") = entry.size.height;
        }
        for (const auto& [area, label, mark] : entry.boxes) {
            if (mark == TruthMark::Crowd)
                throw InputError(path + ": dlib XML cannot mark a crowd; save as .json or .csv");
            pugi::xml_node box = image.append_child("box");
            box.append_attribute("top") = std::lround(area.y);
            box.append_attribute("left") = std::lround(area.x);
            box.append_attribute("width") = std::lround(area.width);
            box.append_attribute("height") = std::lround(area.height);
            if (mark == TruthMark::Ignore)
                box.append_attribute("ignore") = 1;
            if (!label.empty())
                box.append_child("label").text() = label.c_str();
        }
    }
    std::ostringstream text;
    document.save(text, "  ");
    return text.str();
}

std::string asCsv(const std::vector<TruthEntry>& entries) {
    std::string text = "input,frame,label,x,y,width,height,ignore\n";
    for (const TruthEntry& entry : entries) {
        const std::string start =
            csvText(entry.picture) + "," + (entry.frame ? std::to_string(*entry.frame) : "");
        if (entry.boxes.empty())
            text += start + ",,,,,,\n";
        for (const auto& [area, label, mark] : entry.boxes)
            text += fmt::format("{},{},{},{},{},{},{}\n", start, csvText(label), hundredths(area.x),
                                hundredths(area.y), hundredths(area.width), hundredths(area.height),
                                mark == TruthMark::Crowd    ? "crowd"
                                : mark == TruthMark::Ignore ? "1"
                                                            : "0");
    }
    return text;
}

} // namespace

void writeTruth(const std::vector<TruthEntry>& entries, const std::string& path) {
    const std::string extension = extensionOf(path);
    if (extension != "json" && extension != "xml" && extension != "csv")
        throw InputError(path + ": true boxes are saved as .json (COCO), .xml (dlib) or .csv");
    for (const TruthEntry& entry : entries) {
        if (entry.relative && !entry.boxes.empty())
            throw InputError(
                fmt::format("{}: the boxes of {} cannot be saved without the size of their picture", path,
                            entry.picture));
        if (entry.frame && extension != "csv")
            throw InputError(path + ": only a .csv file can hold the boxes of frames or pages");
    }
    writeFileAtomically(path, extension == "json"  ? asCoco(entries)
                              : extension == "xml" ? asDlib(entries, path)
                                                   : asCsv(entries));
}

} // namespace framerace
