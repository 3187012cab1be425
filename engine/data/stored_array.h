#pragma once

// An array of numbers or words as it lies in a binary file.

#include "engine/model/frame.h"

namespace framerace {

struct StoredArray {
    DataFile file;
    char kind = 'f'; ///< As in NumPy: f, i, u, b, or S and U for text.
    int valueBytes = 4;
    bool bigEndian = false;
    int rows = 0;
    std::size_t rowBytes = 0;
    bool ofPictures = false; ///< A row has several axes, so none of its values is a label.
    bool followed = false;   ///< Another array comes after it in the file.
    /// Where each value of the first row is in the file. All axes after the first make up the row.
    std::vector<std::size_t> offsets;

    int columns() const { return static_cast<int>(offsets.size()); }
    /// As Table::cell() has it.
    double cell(int row, int column) const;
    /// The value as text, with every digit.
    std::string field(int row, int column) const;
};

bool isNpy(std::string_view bytes);

/// Reads the header of a NumPy .npy file. Throws InputError unless the file holds all that it promises.
StoredArray openNpy(const DataFile& file);

/// A file in which each row is its length and then its values, if the name or the contents say that this is
/// one: .fvecs, .ivecs or .bvecs. Throws InputError if only the name does.
std::optional<StoredArray> openVecs(const DataFile& file);

} // namespace framerace
