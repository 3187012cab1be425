// The names of YOLO's classes, which its label files give as numbers.

#include "engine/data/truth/readers.h"

#include <fmt/format.h>
#include <yaml.h>

#include <memory>
#include <span>

namespace framerace {

namespace {

std::string scalarOf(const yaml_node_t* node) {
    return node->type == YAML_SCALAR_NODE ? reinterpret_cast<const char*>(node->data.scalar.value) : "";
}

std::span<const yaml_node_pair_t> pairsOf(const yaml_node_t* node) {
    if (node == nullptr || node->type != YAML_MAPPING_NODE)
        return {};
    return {node->data.mapping.pairs.start, node->data.mapping.pairs.top};
}

} // namespace

ClassNames readClassList(const TruthText& file) {
    ClassNames names;
    for (const Record& line : file.lines())
        names.emplace(std::to_string(names.size()), line.text);
    return names;
}

ClassNames readClassYaml(const TruthText& file) {
    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0)
        throw std::bad_alloc();
    const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parsing(&parser, yaml_parser_delete);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(file.text.data()),
                                 file.text.size());
    yaml_document_t document;
    if (yaml_parser_load(&parser, &document) == 0)
        file.refuse(
            static_cast<int>(parser.problem_mark.line) + 1,
            fmt::format("not valid YAML: {}", parser.problem != nullptr ? parser.problem : "too large"));
    const std::unique_ptr<yaml_document_t, decltype(&yaml_document_delete)> loaded(&document,
                                                                                   yaml_document_delete);
    const auto textAt = [&](int node) { return scalarOf(yaml_document_get_node(&document, node)); };

    ClassNames names;
    for (const auto& [key, value] : pairsOf(yaml_document_get_root_node(&document))) {
        if (textAt(key) != "names")
            continue;
        const yaml_node_t* list = yaml_document_get_node(&document, value);
        for (const auto& [number, name] : pairsOf(list))
            names.emplace(textAt(number), textAt(name));
        if (list->type == YAML_SEQUENCE_NODE)
            for (const int name : std::span(list->data.sequence.items.start, list->data.sequence.items.top))
                names.emplace(std::to_string(names.size()), textAt(name));
    }
    return names;
}

} // namespace framerace
