// What crosses the link, and what each side refuses.

#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "engine/worker/client/ssh_hosts.h"
#include "engine/worker/link/values.h"
#include "engine/worker/server/store.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QDir>
#include <QTemporaryDir>

using namespace framerace;
using namespace framerace::worker;
namespace fs = std::filesystem;

namespace {

template <typename T>
T carried(const T& value, bool compress = true) {
    return unpack<T>(decodePacket(encodePacket({{"value", pack(value)}}, compress)), "value");
}

QString refusalOf(const auto& action) {
    return test::thrownBy<ProtocolError>(action);
}

Json chunkOf(const std::string& whole, std::size_t offset, std::size_t bytes) {
    return {{"digest", digestOf(whole)},
            {"size", whole.size()},
            {"offset", offset},
            {"bytes", packBytes(std::span(whole).subspan(offset, bytes))}};
}

Json folderOf(const std::string& name, const std::string& content) {
    return {{"key", digestOf(name + content)},
            {"files", Json::array({{{"name", name}, {"digest", digestOf(content)}}})}};
}

} // namespace

class PacketTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void picturesArriveExactly() {
        std::mt19937 random(1);
        for (const int channels : {1, 3})
            for (const Size size : {Size{1, 1}, Size{3, 2}, Size{257, 130}})
                for (const bool compress : {false, true}) {
                    const Image picture = test::randomPicture(size, channels, random);
                    QCOMPARE(digestOf(carried(picture, compress)), digestOf(picture));
                }
    }

    void oddValuesArriveExactly() {
        const std::string latin1 = "caf\xE9.png";
        QCOMPARE(carried(latin1), latin1);
        QVERIFY(std::isnan(carried(std::nan(""))));
        QCOMPARE(carried(0.1 + 0.2) - 0.3, 0.1 + 0.2 - 0.3);
        QCOMPARE(carried(std::vector<int>()), std::vector<int>());
        const Message message =
            Message::of({"it needs ", ParamRef{"size", Size{3, 4}}}, {{{"missing", "drop"}, "helps"}});
        QVERIFY(carried(message) == message);
    }

    void everyCutOfAPacketIsRefused() {
        std::mt19937 random(2);
        const std::string whole =
            encodePacket({{"value", pack(test::randomPicture({40, 30}, 1, random))}}, true);
        for (std::size_t length = 0; length < whole.size(); ++length)
            VERIFY_CONTAINS(refusalOf([&] { decodePacket(whole.substr(0, length)); }), "a packet");
        VERIFY_CONTAINS(refusalOf([&] { decodePacket(whole + 'x'); }), "not well formed");
        VERIFY_CONTAINS(refusalOf([&] { decodePacket(whole, 1000); }), "too large");
    }

    void deepNestingIsRefusedBeforeItIsRead() {
        const std::uint32_t depth = 1'000'000;
        std::string nested(sizeof depth + depth, '\x91');
        std::memcpy(nested.data(), &depth, sizeof depth);
        VERIFY_CONTAINS(refusalOf([&] { decodePacket(nested); }), "not well formed");
    }

    void typesAndLengthsAreChecked() {
        VERIFY_CONTAINS(refusalOf([] { unpack<int>(Json(2.5)); }), "wrong type");
        VERIFY_CONTAINS(refusalOf([] { unpack<int>(Json(1LL << 40)); }), "wrong type");
        VERIFY_CONTAINS(refusalOf([] { unpack<Timing>(Json(9)); }), "out of range");
        VERIFY_CONTAINS(refusalOf([] { unpack<Box>(Json{1, 2, 3}); }), "wrong length");
        VERIFY_CONTAINS(refusalOf([] { unpack<PhaseTimes>(Json{0, 0, -1, 0, 0}); }), "out of range");
        Json picture = pack(Image(
            {4, 4}, 1,
            std::shared_ptr<std::uint8_t>(new std::uint8_t[16](), std::default_delete<std::uint8_t[]>())));
        picture["size"] = {4, 5};
        VERIFY_CONTAINS(refusalOf([&] { unpack<Image>(picture); }), "wrong length");
    }

    void anAnswerMustFitItsQuestion() {
        const auto refusal = [](const std::string& id, const std::function<void(Output&)>& spoil) {
            Job job = test::jobOf(id);
            job.backend = "cpu";
            Result result = Runner().run(job, makeInput(readFirstFrame(job), job));
            requireAnswerTo(result.input, *job.algorithm, carried(result.output));
            spoil(result.output);
            return refusalOf([&] { requireAnswerTo(result.input, *job.algorithm, result.output); });
        };
        VERIFY_CONTAINS(refusal("canny",
                                [](Output& output) {
                                    output = Mask{Image({5, 5}, 1)};
                                }),
                        "wrong size");
        VERIFY_CONTAINS(refusal("canny", [](Output& output) { output = Labels(); }), "wrong kind");
        VERIFY_CONTAINS(
            refusal("cascade", [](Output& output) { std::get<Detections>(output).items.at(0).label = 7; }),
            "unknown label");
        VERIFY_CONTAINS(refusal("knn", [](Output& output) { std::get<Labels>(output).classes.pop_back(); }),
                        "labels are not");
        VERIFY_CONTAINS(refusal("knn",
                                [](Output& output) {
                                    *std::get<NearestRows>(std::get<Labels>(output).basis).rows.data() =
                                        1 << 20;
                                }),
                        "neighbours are not");
    }

    void theStoreTakesFilesInChunksAndOnce() {
        const QTemporaryDir folder;
        Store store(folder.path().toStdString());
        const std::string content = "0123456789";
        QCOMPARE(store.folder(folderOf("a/b.txt", content))["missing"][0]["have"].get<int>(), 0);
        store.put(chunkOf(content, 0, 4));
        store.put(chunkOf(content, 0, 4));
        QCOMPARE(store.folder(folderOf("a/b.txt", content))["missing"][0]["have"].get<int>(), 4);
        store.put(chunkOf(content, 4, 6));
        QCOMPARE(
            readFile(store.folder(folderOf("a/b.txt", content))["folder"].get<std::string>() + "/a/b.txt"),
            content);
        QVERIFY(store.folder(folderOf("other name", content)).contains("folder"));

        for (const char* name : {"../b.txt", "a/../../b.txt", ""})
            VERIFY_CONTAINS(refusalOf([&] { store.folder(folderOf(name, content)); }), "out of its folder");
        store.folder(folderOf("c", "abc"));
        Json changed = chunkOf("abd", 0, 3);
        changed["digest"] = digestOf("abc");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { store.put(changed); }), "changed while");
        QVERIFY(store.folder(folderOf("c", "abc")).contains("missing"));
    }

    void theStoreForgetsWhatIsNoLongerUsed() {
        const QTemporaryDir folder;
        const fs::path root = folder.path().toStdString();
        const auto keep = [&](const std::string& content) -> fs::path {
            Store store(root);
            store.folder(folderOf("a", content));
            store.put(chunkOf(content, 0, content.size()));
            return store.folder(folderOf("a", content))["folder"].get<std::string>();
        };
        const fs::path used = keep("used");
        const fs::path unused = keep("unused");
        for (const fs::path& old : {unused, unused / "a", used / "a"})
            fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days(15));
        const Store store(root);
        QTRY_VERIFY(!fs::exists(root / "files" / digestOf("unused")));
        QVERIFY(!fs::exists(unused));
        QVERIFY(fs::exists(root / "files" / digestOf("used")));
    }

    void theHostsOfAnSshConfigAreListed() {
        const QTemporaryDir folder;
        const std::string root = folder.path().toStdString();
        QDir(folder.path()).mkdir("more");
        writeFileAtomically(root + "/config",
                            "# Host old\r\nInclude more/*.conf\r\nHost lab gpu-1 *.org !bad # two\r\n"
                            "  HostName lab.example.org\r\nhost=\"box\"\r\nHost *\r\n");
        writeFileAtomically(root + "/more/a.conf", "Host first lab\nInclude config\n");
        QCOMPARE(sshHosts(root), (std::vector<std::string>{"first", "lab", "gpu-1", "box"}));
        QVERIFY(sshHosts(root + "/absent").empty());
    }
};

QTEST_GUILESS_MAIN(PacketTest)
#include "packet_test.moc"
