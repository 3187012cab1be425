#include "engine/data/truth/readers.h"
#include "engine/support/json.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <cmath>
#include <istream>

namespace framerace {

namespace {

/// Lets the parser read a text, and tells how far it has come.
class WatchedText : public std::streambuf {
public:
    explicit WatchedText(const std::string& text) {
        char* start = const_cast<char*>(text.data()); // It is only read.
        setg(start, start, start + text.size());
    }
    std::size_t offset() const { return gptr() - eback(); }
};

/// Takes the items of the file's lists one at a time, so that a large file is never held as a tree.
class CocoReader {
public:
    explicit CocoReader(const TruthText& file) : m_file(file), m_input(file.text) {}

    std::vector<TruthEntry> read() {
        try {
            std::istream stream(&m_input);
            std::ignore = Json::parse(
                stream, [this](int depth, Event event, Json& value) { return take(depth, event, value); },
                true, true);
        } catch (const Json::exception& error) {
            const std::string_view message = error.what();
            m_file.refuse(currentLine(),
                          fmt::format("not valid JSON: {}", message.substr(message.find("] ") + 2, 240)));
        }
        for (Annotation& annotation : m_annotations) {
            const auto image = m_images.find(annotation.image);
            if (image == m_images.end())
                m_file.refuse(annotation.line,
                              fmt::format("{}: no image has the id {}", annotation.name, annotation.image));
            const auto name = m_categories.find(annotation.box.label);
            if (name != m_categories.end())
                annotation.box.label = name->second;
            m_entries[image->second].boxes.push_back(std::move(annotation.box));
        }
        return std::move(m_entries);
    }

private:
    using Event = Json::parse_event_t;

    struct Annotation {
        std::string name;
        int line;
        std::string image;
        TrueBox box; ///< Its label is the category's id.
    };

    int currentLine() const { return m_file.lineAt(m_input.offset()); }

    bool take(int depth, Event event, const Json& value) {
        constexpr int maxDepth = 64;
        if (depth > maxDepth)
            m_file.refuse(currentLine(), fmt::format("values are nested more than {} deep", maxDepth));
        if (depth == 0 && event == Event::array_start)
            m_file.refuse(currentLine(), "this is a list, as COCO's results are; true boxes are an object "
                                         "with \"images\" and \"annotations\"");
        if (depth == 1 && event == Event::key) {
            m_list = value.get<std::string>();
            m_item = 0;
        }
        if (depth != 2 || (m_list != "images" && m_list != "annotations" && m_list != "categories"))
            return true;
        if (event == Event::object_start) {
            m_line = currentLine();
            return true;
        }
        if (event != Event::object_end)
            m_file.refuse(currentLine(), fmt::format("\"{}\" must be a list of objects", m_list));
        throwIfStopped(m_file.stop);
        takeItem(value);
        return false;
    }

    void takeItem(const Json& item) {
        // Such files are mostly one long line, so the item's place in its list is given too.
        const std::string name = fmt::format("item {} of \"{}\"", ++m_item, m_list);
        Area area;
        try {
            if (m_list == "images")
                takeImage(item);
            else if (m_list == "categories")
                m_categories[idOf(item, "id")] =
                    field(item, "name", Json()).is_null() ? idOf(item, "id") : idOf(item, "name");
            else
                area = takeAnnotation(item, name);
        } catch (const InputError& error) {
            m_file.refuse(m_line, name + ": " + error.what());
        }
        m_file.checked(m_line, area);
    }

    static std::string idOf(const Json& item, const std::string& key) {
        if (!item.contains(key))
            throw InputError(fmt::format("'{}' is missing", key));
        return typedText(item[key], key);
    }

    /// Some tools write it as text.
    static double sideOf(const Json& item, const std::string& key) {
        return toNumber<double>(typedText(field(item, key, Json(0)), key)).value_or(0);
    }

    static bool marked(const Json& item, const std::string& key) {
        const Json value = field(item, key, Json(false));
        return value.is_boolean() ? value.get<bool>() : field(item, key, 0) != 0;
    }

    void takeImage(const Json& item) {
        const std::string id = idOf(item, "id");
        if (!m_images.emplace(id, m_entries.size()).second)
            throw InputError(fmt::format("an earlier image has the id {} too", id));
        m_entries.push_back({.picture = idOf(item, "file_name"),
                             .file = m_file.name,
                             .line = m_line,
                             .size = TruthText::statedSize(sideOf(item, "width"), sideOf(item, "height"))});
    }

    Area takeAnnotation(const Json& item, const std::string& name) {
        std::vector<double> numbers;
        for (const Json& side : field(item, "bbox", std::vector<Json>()))
            numbers.push_back(side.is_number()   ? side.get<double>()
                              : side.is_string() ? toNumber<double>(side.get<std::string>()).value_or(NAN)
                                                 : NAN); // Some tools write numbers as text.
        if (numbers.size() != 4 ||
            !std::ranges::all_of(numbers, [](double side) { return std::isfinite(side); }))
            throw InputError("'bbox' must be four numbers: x, y, width and height");
        const Area area{numbers[0], numbers[1], numbers[2], numbers[3]};
        if (area.width < 0 || area.height < 0)
            throw InputError(
                fmt::format("the box has a negative size, {:g} by {:g}", area.width, area.height));
        const TruthMark mark = marked(item, "iscrowd")                               ? TruthMark::Crowd
                               : marked(item, "ignore") || marked(item, "difficult") ? TruthMark::Ignore
                                                                                     : TruthMark::None;
        m_annotations.push_back(
            {name,
             m_line,
             idOf(item, "image_id"),
             {area, item.contains("category_id") ? idOf(item, "category_id") : "", mark}});
        return area;
    }

    const TruthText& m_file;
    WatchedText m_input;
    std::string m_list;
    std::int64_t m_item = 0;
    int m_line = 0;
    std::vector<TruthEntry> m_entries;
    std::map<std::string, std::size_t> m_images; ///< Places in m_entries, by id.
    std::map<std::string, std::string> m_categories;
    std::vector<Annotation> m_annotations;
};

} // namespace

std::vector<TruthEntry> readCoco(const TruthText& file) {
    return CocoReader(file).read();
}

} // namespace framerace
