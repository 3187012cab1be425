#pragma once

#include <pugixml.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace framerace::cascade {

/// The bytes of a file. Throws InputError if it cannot be read or is too large to be a cascade.
std::string readBytes(const std::string& path);

/// The XML of a cascade file. Everything here throws InputError with the file's name, the line and the cause.
class Document {
public:
    /// `contents` may be gzipped.
    Document(std::string_view contents, std::string name);

    pugi::xml_node root() const { return m_xml.document_element(); }

    [[noreturn]] void fail(pugi::xml_node where, const std::string& cause) const;

    /// The child element `tag`, which must be there.
    pugi::xml_node child(pugi::xml_node parent, const char* tag) const;
    /// The items of a list, which must have 1 to `most` of them.
    std::vector<pugi::xml_node> items(pugi::xml_node list, std::size_t most) const;

    /// The element's text without the space and quotes around it, made safe to show.
    static std::string word(pugi::xml_node element);
    /// All the numbers in the element's text. Each fits a float.
    std::vector<double> numbers(pugi::xml_node element) const;
    /// The same for an element that must hold `count` numbers.
    std::vector<double> numbers(pugi::xml_node element, std::size_t count) const;
    float real(pugi::xml_node element) const { return static_cast<float>(numbers(element, 1)[0]); }
    int integer(pugi::xml_node element) const { return whole(element, numbers(element, 1)[0]); }
    /// `value`, which was read from `where` and must be a 32-bit integer.
    int whole(pugi::xml_node where, double value) const;

private:
    [[noreturn]] void failAt(std::size_t offset, const std::string& cause) const;
    void inflate(std::string_view packed);
    void parse();

    std::string m_name;
    std::string m_text;
    pugi::xml_document m_xml;
};

} // namespace framerace::cascade
