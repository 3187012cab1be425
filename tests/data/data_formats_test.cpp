// Data sets that are not plain text: compressed files, arrays, and the formats that are refused by name.

#include "tests/data/loading.h"

#include <QDir>
#include <QTemporaryDir>
#include <archive.h>
#include <archive_entry.h>

using namespace framerace;
using namespace framerace::test;

namespace {

using Members = std::vector<std::pair<const char*, QByteArray>>;

QByteArray pack(const char* format, const char* filter, const Members& members) {
    QByteArray bytes(1 << 20, '\0');
    std::size_t used = 0;
    archive* writer = archive_write_new();
    archive_write_set_format_by_name(writer, format);
    if (filter != nullptr)
        archive_write_add_filter_by_name(writer, filter);
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
    for (const auto& [name, contents] : members) {
        archive_entry* entry = archive_entry_new();
        archive_entry_set_pathname(entry, name);
        archive_entry_set_filetype(entry, QByteArray(name).endsWith('/') ? AE_IFDIR : AE_IFREG);
        archive_entry_set_size(entry, contents.size());
        archive_write_header(writer, entry);
        archive_write_data(writer, contents.data(), contents.size());
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return bytes.left(static_cast<qsizetype>(used));
}

QByteArray compress(const char* filter, const QByteArray& contents) {
    return pack("raw", filter, {{"d", contents}});
}

QByteArray zip(const Members& members) {
    return pack("zip", nullptr, members);
}

template <typename T>
QByteArray raw(std::initializer_list<T> values) {
    return {reinterpret_cast<const char*>(values.begin()), static_cast<qsizetype>(values.size() * sizeof(T))};
}

QByteArray npy(const char* type, const char* shape, const QByteArray& values, const char* fortran = "False") {
    const QByteArray header =
        QString("{'descr': %1, 'fortran_order': %2, 'shape': (%3), }\n").arg(type, fortran, shape).toUtf8();
    return "\x93NUMPY" + raw<char>({1, 0}) + raw({static_cast<std::uint16_t>(header.size())}) + header +
           values;
}

QByteArray vector(std::initializer_list<float> values) {
    return raw({static_cast<int>(values.size())}) + raw(values);
}

struct Samples {
    QByteArray text = "1,2,0\n3,4,1\n";
    QByteArray table = npy("'<f8'", "2, 3", raw<double>({1, 2, 0, 3, 4, 1}));
    QByteArray x = npy("'<f4'", "2, 2", raw<float>({1, 2, 3, 4}));
    QByteArray y = npy("'<i8'", "2,", raw<std::int64_t>({0, 1}));
    QByteArray vectors = vector({1, 2}) + vector({3, 4});
};

} // namespace

class DataFormatsTest : public QObject, Samples {
    Q_OBJECT
    QTemporaryDir m_folder;

private Q_SLOTS:
    void initTestCase() { QVERIFY(QDir::setCurrent(m_folder.path())); }
    void cleanupTestCase() { QDir::setCurrent("/"); }

    void reads_data() {
        QTest::addColumn<QByteArray>("file");
        QTest::addColumn<QString>("rows");
        const auto row = [](const char* name, const QByteArray& file, const char* rows = "1 2 0|3 4 1") {
            QTest::newRow(name) << file << rows;
        };
        for (const char* filter : {"gzip", "bzip2", "xz", "zstd", "lz4", "compress"})
            row(filter, compress(filter, "0 1:1 2:2\n1 1:3 2:4\n"));
        for (const char* filter : {"gzip", "bzip2", "xz"})
            row(filter + QByteArray(" in two streams"),
                compress(filter, text.left(7)) + compress(filter, text.mid(7)));
        row("zip from macOS", zip({{"set/", ""}, {"__MACOSX/set/._d.csv", "?"}, {"set/d.csv", text}}));
        row("tar.gz", pack("ustar", "gzip", {{"d.csv", text}}));
        row("npy", table);
        row("npy.gz", compress("gzip", table));
        row("Fortran's order", npy("'<i2'", "2L, 3L", raw<short>({1, -3, 2, 4, 0, 1}), "True"),
            "1 2 0|-3 4 1");
        row("big-endian", npy("'>u2'", "1, 2", raw<char>({1, 2, 0, 7})), "258 7");
        row("half precision", npy("'<f2'", "1, 2", raw<std::uint16_t>({0x3E00, 0xC000})), "1.5 -2");
        row("npz", zip({{"y.npy", y}, {"X.npy", x}}));
        row("npz without names", zip({{"arr_0.npy", x}, {"arr_1.npy", y}}));
        row("npz of one table", zip({{"arr_0.npy", table}}));
        row("Keras's npz", zip({{"x_test.npy", y}, {"x_train.npy", x}, {"y_train.npy", y}}));
        const QByteArray eight = raw<char>({1, 2, 3, 4, 5, 6, 7, 8});
        row("pictures", zip({{"X.npy", npy("'|u1'", "2, 2, 2", eight)}, {"y.npy", y}}),
            "1 2 3 4 0|5 6 7 8 1");
        row("pictures without labels", npy("'|u1'", "2, 2, 2", eight), "1 2 3 4 0|5 6 7 8 0");
        row("pictures in Fortran's order",
            zip({{"X.npy", npy("'|u1'", "2, 2, 2", eight, "True")}, {"y.npy", y}}), "1 5 3 7 0|2 6 4 8 1");
        row("words", zip({{"X.npy", x}, {"y.npy", npy("'<U2'", "2,", raw<char32_t>({U'é', 0, 'n', 'o'}))}}),
            "1 2 é|3 4 no");
        row("large labels",
            zip({{"X.npy", x}, {"y.npy", npy("'<i8'", "2, 1", raw({(1LL << 53) + 1, 1LL << 53}))}}),
            "1 2 9007199254740993|3 4 9007199254740992");
        row("fvecs", vectors, "1 2 0|3 4 0");
    }

    void reads() {
        QFETCH(QByteArray, file);
        QString read;
        const QString error = thrownBy<InputError>([&] {
            const auto problem = train(file);
            read = textOf(*problem, problem->training);
        });
        QTEST(read.isEmpty() ? error : read, "rows");
    }

    void refuses_data() {
        QTest::addColumn<QByteArray>("file");
        const auto row = [](const char* message, const QByteArray& file) { QTest::newRow(message) << file; };
        const QByteArray zeros(8, '\0');
        row("is an Excel workbook, which Framerace does not read; save it as CSV",
            zip({{"[Content_Types].xml", "<"}, {"xl/workbook.xml", "<"}}));
        row("is an OpenDocument file", zip({{"mimetype", "a"}, {"content.xml", "<"}}));
        row("another Office file", "\xD0\xCF\x11\xE0" + zeros);
        row("is a Parquet file", "PAR1" + zeros);
        row("is an HDF5 file", "\x89HDF\r\n" + zeros);
        row("is an R data file", compress("gzip", "RDX3\n" + zeros));
        row("is JSON", "[{\"x\": 1, \"y\": 2},\n{\"x\": 3, \"y\": 4}]\n");
        row("is a web page", "<!DOCTYPE html>\n1,2\n");
        row("is an archive of 2 files (a.csv, b.csv)", zip({{"a.csv", text}, {"b.csv", text}}));
        row("is a SciPy sparse matrix", zip({{"indptr.npy", y}, {"format.npy", y}, {"data.npy", y}}));
        row("has the arrays a, b, c", zip({{"a.npy", x}, {"b.npy", x}, {"c.npy", y}}));
        row("y is 2 by 2, and needs one label for each", zip({{"X.npy", x}, {"y.npy", x}}));
        row("array y: holds Python objects", zip({{"X.npy", x}, {"y.npy", npy("'|O'", "2,", zeros)}}));
        row("holds records", npy("[('a', '<f8')]", "1,", zeros));
        row("the array is empty", npy("'<f8'", "0, 3", {}));
        row("ends before its array", table.chopped(1));
        row("the file is cut off", npy("'<f8'", "99999999999999999999, 99999999999", zeros));
        row("header is damaged", table.left(30));
        row("row 2, column 1: the value is missing", npy("'<f4'", "2, 2", raw<float>({1, 0, NAN, 1})));
    }

    void refuses() {
        QFETCH(QByteArray, file);
        const QString message = thrownBy<InputError>([&] { train(file); });
        QVERIFY2(message.startsWith('d') && message.contains(QTest::currentDataTag()), qPrintable(message));
    }

    void damageIsNeverReadAsData() {
        QByteArray rows;
        for (int row = 0; row < 300; ++row)
            rows += QString("%1,%2\n").arg(row * 7919 % 1009).arg(row % 3).toUtf8();
        for (const QByteArray& whole : {compress("gzip", rows), compress("bzip2", rows), compress("xz", rows),
                                        zip({{"d.csv", rows}})}) {
            QByteArray changed = whole;
            changed[whole.size() / 2] ^= 4;
            for (const QByteArray& damaged : {changed, whole.left(whole.size() / 2)})
                VERIFY_CONTAINS(thrownBy<InputError>([&] { train(damaged); }), "d: cannot be unpacked");
        }
        VERIFY_CONTAINS(thrownBy<InputError>([&] { load(write("v.fvecs", vectors.chopped(4))); }), "cut off");
    }

    void aSecondArrayIsMentioned() {
        VERIFY_CONTAINS(withFlags(train(table + y)->notes).c_str(), "holds more than one array");
    }

    void arraysAreQueriesToo() {
        const auto rows = [](const std::string& queries, const QString& flags, const Options& options = {}) {
            const auto problem = load(queries, flags, options);
            return textOf(*problem, problem->queries);
        };
        write("t.npy", table);
        write("first.csv", "label,a,b\n0,1,2\n1,3,4\n");
        for (const char* flags : {"train=t.npy", "train=first.csv"}) {
            QCOMPARE(rows(write("q.fvecs", vectors), flags), "1 2|3 4");
            QCOMPARE(rows(write("q.bvecs", raw({2}) + raw<std::uint8_t>({200, 7})), flags), "200 7");
            QCOMPARE(rows(write("q.npy", x), flags), "1 2|3 4");
            QCOMPARE(rows(write("q.npz", zip({{"X.npy", x}, {"y.npy", y}})), flags), "1 2 0|3 4 1");
        }
        // A model need not know of the last features, which must not be taken for labels.
        const Options model{.model = Encoding{.unlisted = 1, .classes = Classes::ofNumbers({2, 4})}};
        QCOMPARE(rows("q.fvecs", {}, model), "1 2|3 4");
        QCOMPARE(rows("q.npy", "train=q.npy label-column=none"), "1 2|3 4");
        VERIFY_CONTAINS(notesOf(*load("q.npy", "train=q.fvecs")), "q.fvecs: has no labels");
        VERIFY_CONTAINS(load("q.npz")->description.c_str(), "labelled by array y");
    }
};

QTEST_GUILESS_MAIN(DataFormatsTest)
#include "data_formats_test.moc"
