// Pascal VOC's XML, with a file for each picture, and dlib's, with one for all.

#include "engine/data/fields.h"
#include "engine/data/truth/readers.h"

#include <fmt/format.h>
#include <pugixml.hpp>

namespace framerace {

namespace {

pugi::xml_parse_result loadXml(pugi::xml_document& document, const TruthText& file) {
    return document.load_buffer(file.text.data(), file.text.size(),
                                pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
}

pugi::xml_node parsedRoot(pugi::xml_document& document, const TruthText& file) {
    if (const auto result = loadXml(document, file); !result)
        file.refuse(file.lineAt(result.offset), fmt::format("not valid XML: {}", result.description()));
    return document.document_element();
}

int lineOf(const TruthText& file, const pugi::xml_node& node) {
    return file.lineAt(node.offset_debug());
}

} // namespace

std::string rootElement(const TruthText& file) {
    pugi::xml_document document;
    loadXml(document, file);
    return document.document_element().name();
}

std::vector<TruthEntry> readVoc(const TruthText& file) {
    pugi::xml_document document;
    const pugi::xml_node root = parsedRoot(document, file);
    const pugi::xml_node size = root.child("size");
    TruthEntry entry{.picture = root.child_value("filename"),
                     .file = file.name,
                     .line = lineOf(file, root),
                     .size = TruthText::statedSize(size.child("width").text().as_double(),
                                                   size.child("height").text().as_double())};
    if (entry.picture.empty())
        entry.picture = file.name;
    for (const pugi::xml_node object : root.children("object")) {
        const int line = lineOf(file, object);
        const pugi::xml_node box = object.child("bndbox");
        if (!box)
            file.refuse(line, "the object has no <bndbox>");
        const auto edge = [&](const char* name) {
            const pugi::xml_node node = box.child(name);
            return file.number(lineOf(file, node ? node : box), node.child_value(),
                               fmt::format("<{}>", name));
        };
        // The first pixel is 1, and both ends belong to the box.
        const double left = edge("xmin") - 1;
        const double top = edge("ymin") - 1;
        const Area area{left, top, edge("xmax") - left, edge("ymax") - top};
        const bool difficult = file.flag(line, object.child_value("difficult"), "<difficult>");
        entry.boxes.push_back({file.checked(lineOf(file, box), area), object.child_value("name"),
                               difficult ? TruthMark::Ignore : TruthMark::None});
    }
    return {entry};
}

std::vector<TruthEntry> readDlib(const TruthText& file) {
    pugi::xml_document document;
    std::vector<TruthEntry> entries;
    for (const pugi::xml_node image : parsedRoot(document, file).child("images").children("image")) {
        throwIfStopped(file.stop);
        TruthEntry entry{.picture = image.attribute("file").value(),
                         .file = file.name,
                         .line = lineOf(file, image),
                         .size = TruthText::statedSize(image.attribute("width").as_double(),
                                                       image.attribute("height").as_double())};
        if (entry.picture.empty())
            file.refuse(entry.line, "the image names no file");
        for (const pugi::xml_node box : image.children("box")) {
            const int line = lineOf(file, box);
            const auto side = [&](const char* name) {
                return file.number(line, trimmed(box.attribute(name).value()), fmt::format("'{}'", name));
            };
            const auto marked = [&](const char* name) {
                return file.flag(line, box.attribute(name).value(), fmt::format("'{}'", name));
            };
            entry.boxes.push_back(
                {file.checked(line, {side("left"), side("top"), side("width"), side("height")}),
                 box.child_value("label"),
                 marked("ignore") || marked("difficult") ? TruthMark::Ignore : TruthMark::None});
        }
        entries.push_back(std::move(entry));
    }
    return entries;
}

} // namespace framerace
