#include "engine/data/stored_array.h"

#include "engine/data/fields.h"
#include "engine/data/table.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <QFloat16>
#include <QRegularExpression>
#include <QStringDecoder>
#include <fmt/format.h>

#include <bit>

namespace framerace {

namespace {

constexpr std::string_view npyMagic = "\x93NUMPY";

/// An unsigned integer of up to eight bytes.
std::uint64_t bitsOf(std::string_view bytes, bool bigEndian = false) {
    std::uint64_t bits = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at)
        bits = bits << 8 | static_cast<std::uint8_t>(bytes[bigEndian ? at : bytes.size() - 1 - at]);
    return bits;
}

std::int64_t withSign(std::uint64_t bits, int bytes) {
    const int unused = 64 - 8 * bytes;
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::string_view valueAt(const StoredArray& array, int row, int column) {
    return {array.file.bytes->data() + array.offsets[column] + row * array.rowBytes,
            static_cast<std::size_t>(array.valueBytes)};
}

[[noreturn]] void refuseArray(const DataFile& file, const std::string& cause) {
    throw InputError(file.name + ": " + cause);
}

/// Reads the header's 'descr', such as '<f4'.
void readValueType(StoredArray& array, const QString& header) {
    static const QRegularExpression pattern(R"('descr':\s*'([<>|=])([fiubSU])(\d{1,5})')");
    const auto type = pattern.match(header);
    if (header.contains("'|O'"))
        refuseArray(array.file,
                    "holds Python objects, which Framerace does not read; save an array of numbers or "
                    "text, such as that of astype(float) or astype(str)");
    const int size = type.captured(3).toInt();
    array.kind = size > 0 ? type.captured(2).at(0).toLatin1() : '\0';
    const bool text = array.kind == 'S' || array.kind == 'U';
    if (!text && (!std::has_single_bit<unsigned>(size) || size > 8 || (array.kind == 'f' && size == 1)))
        refuseArray(array.file,
                    "holds records, dates, or complex or long numbers, which Framerace does not read; "
                    "save an array of plain numbers");
    array.valueBytes = array.kind == 'U' ? 4 * size : size;
    array.bigEndian = type.captured(1) == ">";
}

} // namespace

double StoredArray::cell(int row, int column) const {
    if (kind == 'S' || kind == 'U')
        return readCell(field(row, column), false);
    const std::uint64_t bits = bitsOf(valueAt(*this, row, column), bigEndian);
    if (kind != 'f')
        return kind == 'i' ? static_cast<double>(withSign(bits, valueBytes)) : static_cast<double>(bits);
    if (valueBytes == 2)
        return static_cast<float>(std::bit_cast<qfloat16>(static_cast<std::uint16_t>(bits)));
    return valueBytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                           : std::bit_cast<double>(bits);
}

std::string StoredArray::field(int row, int column) const {
    const std::string_view value = valueAt(*this, row, column);
    if (kind == 'f')
        return fmt::format("{}", cell(row, column) + 0.0);
    if (kind == 'i')
        return std::to_string(withSign(bitsOf(value, bigEndian), valueBytes));
    if (kind != 'S' && kind != 'U')
        return std::to_string(bitsOf(value, bigEndian));
    const auto encoding = kind == 'S' ? QStringConverter::Utf8
                          : bigEndian ? QStringConverter::Utf32BE
                                      : QStringConverter::Utf32LE;
    const std::string padded = QString(QStringDecoder(encoding).decode(QByteArrayView(value))).toStdString();
    return padded.substr(0, padded.find('\0'));
}

bool isNpy(std::string_view bytes) {
    return bytes.starts_with(npyMagic);
}

StoredArray openNpy(const DataFile& file) {
    const std::string_view bytes = *file.bytes;
    constexpr std::size_t lengthAt = npyMagic.size() + 2; // After the version.
    if (!isNpy(bytes) || bytes.size() < lengthAt + 4)
        refuseArray(file, "the NumPy header is damaged");
    const std::size_t headerAt = lengthAt + (bytes[npyMagic.size()] == 1 ? 2 : 4);
    const std::size_t dataAt = headerAt + bitsOf(bytes.substr(lengthAt, headerAt - lengthAt));
    const QString header = QString::fromUtf8(QByteArrayView(bytes.substr(headerAt, dataAt - headerAt)));
    static const QRegularExpression shapePattern(R"('shape':\s*\(([\d\s,L]{0,200})\))");
    const auto shapeText = shapePattern.match(header);
    if (!shapeText.hasMatch() || dataAt > bytes.size())
        refuseArray(file, "the NumPy header is damaged");
    StoredArray array{.file = file};
    readValueType(array, header);

    std::vector<double> shape;
    double columns = 1;
    for (const QString& length :
         shapeText.captured(1).remove('L').remove(' ').split(',', Qt::SkipEmptyParts)) {
        shape.push_back(length.toDouble());
        columns *= shape.size() > 1 ? shape.back() : 1;
    }
    const double rows = shape.empty() ? 1 : shape.front();
    if (rows * columns == 0)
        refuseArray(file, "the array is empty");
    if (rows * columns * array.valueBytes > static_cast<double>(bytes.size() - dataAt))
        refuseArray(file, "the file is cut off: it ends before its array does");
    requireWithinLimits(file.name, static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns));
    array.rows = static_cast<int>(rows);
    array.ofPictures = shape.size() > 2;
    array.followed =
        isNpy(bytes.substr(dataAt + static_cast<std::size_t>(rows * columns) * array.valueBytes));

    // In Fortran's order the first axis has the shortest step, and in that of C the last.
    const bool fortran = header.contains("'fortran_order': True");
    std::size_t step = array.valueBytes * static_cast<std::size_t>(fortran ? rows : columns);
    array.rowBytes = fortran ? array.valueBytes : step;
    array.offsets = {dataAt};
    for (std::size_t axis = 1; axis < shape.size(); ++axis) {
        const auto length = static_cast<std::size_t>(shape[axis]);
        step /= fortran ? 1 : length;
        std::vector<std::size_t> offsets;
        for (const std::size_t outer : array.offsets)
            for (std::size_t index = 0; index < length; ++index)
                offsets.push_back(outer + index * step);
        array.offsets = std::move(offsets);
        step *= fortran ? length : 1;
    }
    return array;
}

std::optional<StoredArray> openVecs(const DataFile& file) {
    constexpr std::size_t lengthBytes = 4;
    const std::string_view bytes = *file.bytes;
    static const QRegularExpression ending(R"(\.([fib])vecs(\.\w+)*$)");
    const QString letter = ending.match(QString::fromStdString(file.name).toLower()).captured(1);
    const std::string_view length = bytes.substr(0, lengthBytes);
    const std::size_t columns = bitsOf(length);
    StoredArray array{.file = file,
                      .kind = letter == "i"   ? 'i'
                              : letter == "b" ? 'u'
                                              : 'f',
                      .valueBytes = letter == "b" ? 1 : 4};
    array.rowBytes = lengthBytes + columns * array.valueBytes;
    bool fits = columns > 0 && columns <= maxDimensions && bytes.size() % array.rowBytes == 0;
    for (std::size_t at = 0; fits && at < bytes.size(); at += array.rowBytes, ++array.rows)
        fits = bytes.substr(at, lengthBytes) == length;
    if (!fits && !letter.isEmpty())
        refuseArray(file, "is damaged or cut off: its vectors are not all of one length");
    if (!fits)
        return std::nullopt;
    for (std::size_t column = 0; column < columns; ++column)
        array.offsets.push_back(lengthBytes + column * array.valueBytes);
    return array;
}

} // namespace framerace
