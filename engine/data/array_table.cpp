#include "engine/data/array_table.h"

#include "engine/data/archive.h"
#include "engine/data/fields.h"
#include "engine/data/stored_array.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <strings.h>

namespace framerace {

namespace {

struct Arrays {
    StoredArray values;
    std::optional<StoredArray> labels;
    bool onlyFeatures = false; ///< The file says that no column of `values` is a label.
};

/// The arrays of a .npz file, by their names.
class Npz {
public:
    Npz(const DataFile& file, const std::stop_token& stop)
        : m_name(file.name),
          m_members(membersOf(
              file, [](const std::string&) { return true; }, stop)) {
        for (DataFile& member : m_members)
            member.name = excerpt(member.name.substr(0, member.name.rfind('.')));
    }

    Arrays choose(Table& table) const {
        if (find({"indptr", "row"}) != nullptr && find({"format"}) != nullptr)
            throw InputError(m_name + ": is a SciPy sparse matrix, which Framerace does not read; save it as "
                                      "LIBSVM text, with scikit-learn's dump_svmlight_file()");
        const DataFile* named = find({"x", "data", "features", "images", "x_train"});
        const DataFile* values = named;
        const DataFile* labels = find({"y", "labels", "label", "target", "targets", "y_train"});
        if (values == nullptr && labels == nullptr && m_members.size() == 2)
            labels = &m_members[open(m_members[1]).columns() == 1 ? 1 : 0];
        if (values == nullptr && m_members.size() == (labels != nullptr ? 2U : 1U))
            values = &m_members[labels == m_members.data() ? 1 : 0];
        if (values == nullptr)
            throw InputError(fmt::format("{}: has the arrays {}; name the rows X and their labels y", m_name,
                                         namesBesides(nullptr, nullptr)));
        Arrays arrays{.values = open(*values), .onlyFeatures = named != nullptr};
        if (labels != nullptr) {
            arrays.labels = open(*labels);
            table.labelArray = labels->name;
            if (arrays.labels->columns() != 1 || arrays.labels->rows != arrays.values.rows)
                throw InputError(
                    fmt::format("{}: {} is {} by {}, and needs one label for each of the {} of {}", m_name,
                                labels->name, arrays.labels->rows, arrays.labels->columns(),
                                counted(arrays.values.rows, "row", "rows"), values->name));
        }
        if (const std::string others = namesBesides(values, labels); !others.empty())
            table.notes.emplace_back(
                fmt::format("{}: took the rows from {}, and left out {}", m_name, values->name, others));
        return arrays;
    }

private:
    const DataFile* find(std::initializer_list<const char*> names) const {
        for (const char* name : names)
            for (const DataFile& member : m_members)
                if (::strcasecmp(member.name.c_str(), name) == 0)
                    return &member;
        return nullptr;
    }

    StoredArray open(const DataFile& member) const {
        return openNpy({fmt::format("{}, array {}", m_name, member.name), member.bytes});
    }

    std::string namesBesides(const DataFile* first, const DataFile* second) const {
        std::vector<std::string> names;
        for (const DataFile& member : m_members)
            if (&member != first && &member != second)
                names.push_back(member.name);
        return join(names, ", ");
    }

    std::string m_name;
    std::vector<DataFile> m_members;
};

std::optional<Arrays> findArrays(Table& table, const DataFile& file, const std::stop_token& stop) {
    if (isNpy(*file.bytes))
        return Arrays{openNpy(file)};
    if (isZip(*file.bytes))
        return Npz(file, stop).choose(table);
    if (const auto vectors = openVecs(file))
        return Arrays{.values = *vectors, .onlyFeatures = true};
    return std::nullopt;
}

} // namespace

bool readArrays(Table& table, const DataFile& file, const Params& params, const std::stop_token& stop) {
    const std::optional<Arrays> arrays = findArrays(table, file, stop);
    if (!arrays)
        return false;
    const StoredArray& values = arrays->values;
    const std::optional<StoredArray>& labels = arrays->labels;
    const std::string& labelColumn = params.text("label-column");
    table.unlabelled = labelColumn == "none" ||
                       (!labels && (arrays->onlyFeatures || values.ofPictures) && labelColumn.empty());
    if (values.followed)
        table.notes.emplace_back(file.name + ": holds more than one array, and only the first was read; "
                                             "numpy.savez() keeps rows and labels together");
    allocateCells(table, values.rows, values.columns() + (labels || table.unlabelled ? 1 : 0));
    table.records.resize(values.rows);
    forBlocks(values.rows, values.columns(), stop, [&](int first, int end) {
        for (int row = first; row < end; ++row) {
            table.records[row].line = row + 1;
            double* cells = table.cells.row(row);
            for (int column = 0; column < values.columns(); ++column)
                cells[column] = values.cell(row, column);
            if (table.columns() > values.columns())
                cells[values.columns()] = table.unlabelled ? NAN : labels->cell(row, 0);
        }
    });
    table.arrayField = [values, labels](int row, int column) {
        return column < values.columns() ? values.field(row, column) : labels ? labels->field(row, 0) : "0";
    };
    return true;
}

} // namespace framerace
