// --on, against a real sshd on the loopback address, with keys that are made for the test.

#include "engine/support/json.h"
#include "engine/worker/client/worker.h"
#include "tests/support/program.h"
#include "tests/support/support.h"
#include "tests/worker/server.h"

#include <QDir>
#include <QProcess>
#include <QStandardPaths>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <future>

using namespace framerace;
namespace fs = std::filesystem;

namespace {

constexpr int patienceMs = 400'000;

int freePort() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
    auto* general = reinterpret_cast<sockaddr*>(&address);
    const bool bound = ::bind(socket, general, length) == 0 && ::getsockname(socket, general, &length) == 0;
    ::close(socket);
    return bound ? ntohs(address.sin_port) : 0;
}

struct Outcome {
    int status = -1;
    QString out;
    QString err;

    Json json() const { return parseJson(out.section('\n', 0, 0).toStdString()); }
};

} // namespace

class SshTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    QProcess m_sshd;

    std::string path(const std::string& name) const { return m_folder.filePath(name.c_str()).toStdString(); }

    void writeScript(const std::string& name, const std::string& text) const {
        fs::create_directories(fs::path(path(name)).parent_path());
        writeFileAtomically(path(name), "#!/bin/sh\n" + text + "\n");
        fs::permissions(path(name), fs::perms::owner_all);
    }

    void start(QProcess& process, const QString& arguments) const {
        process.setWorkingDirectory(m_folder.path());
        process.start(installedPath("bin/framerace").c_str(), QProcess::splitCommand(arguments));
    }

    Outcome framerace(const QString& arguments) const {
        QProcess process;
        start(process, arguments);
        const int status = test::statusOf(process, patienceMs);
        return {status, process.readAllStandardOutput(), process.readAllStandardError()};
    }

    fs::path installation() const {
        return fs::directory_iterator(path("cache/framerace/worker/programs"))->path();
    }

private Q_SLOTS:
    void initTestCase() {
        const QString ssh = QStandardPaths::findExecutable("ssh");
        QVERIFY2(!ssh.isEmpty() && QFile::exists("/usr/sbin/sshd"),
                 "needs openssh-client and openssh-server");
        for (const auto& [key, phrase] : {std::pair("host_key", ""), std::pair("key", ""),
                                          std::pair("locked_key", "open \"sesame\" $HOME\\")})
            QCOMPARE(QProcess::execute("ssh-keygen",
                                       {"-q", "-t", "ed25519", "-N", phrase, "-f", path(key).c_str()}),
                     0);
        writeFileAtomically(path("authorized"), readFile(path("key.pub")) + readFile(path("locked_key.pub")));
        const int port = freePort();
        // The server's shell greets, on both streams, and its last line has no end.
        writeFileAtomically(path("sshd_config"),
                            fmt::format(R"(ListenAddress 127.0.0.1:{1}
HostKey {0}host_key
AuthorizedKeysFile {0}authorized
PidFile none
StrictModes no
KbdInteractiveAuthentication no
SetEnv XDG_CACHE_HOME={0}cache
ForceCommand echo Welcome to the lab; echo Mind the quota >&2; printf 'Today: '; eval "$SSH_ORIGINAL_COMMAND"
)",
                                        path("") + (path("").ends_with('/') ? "" : "/"), port));
        writeFileAtomically(path("known"),
                            fmt::format("[127.0.0.1]:{} {}", port, readFile(path("host_key.pub"))));
        writeFileAtomically(path("forged"),
                            fmt::format("[127.0.0.1]:{} {}", port, readFile(path("key.pub"))));
        writeFileAtomically(path("ssh_config"), fmt::format(R"(Host stranger
    UserKnownHostsFile {0}/learnt
    IdentityFile {0}/locked_key
    BatchMode no
Host keyless
    PubkeyAuthentication no
    BatchMode no
Host impostor
    UserKnownHostsFile {0}/forged
Host lab impostor
    IdentityFile {0}/key
    RequestTTY force
Host *
    HostName 127.0.0.1
    Port {1}
    UserKnownHostsFile {0}/known
    IdentitiesOnly yes
    IdentityAgent none
    BatchMode yes
)",
                                                            m_folder.path().toStdString(), port));
        // ssh finds its config by the account and not by HOME.
        writeScript("bin/ssh",
                    "exec " + shellLine({ssh.toStdString(), "-F", path("ssh_config")}) + " \"$@\"");
        qputenv("PATH", (path("bin") + ':').c_str() + qgetenv("PATH"));

        if (::geteuid() == 0)
            QDir().mkpath("/run/sshd"); // As root, sshd insists on it.
        m_sshd.setReadChannel(QProcess::StandardError);
        m_sshd.start("/usr/sbin/sshd", {"-D", "-e", "-f", path("sshd_config").c_str()});
        QVERIFY(m_sshd.waitForReadyRead(patienceMs));
        VERIFY_CONTAINS(QString(m_sshd.readAll()), "listening");
    }

    void cleanupTestCase() {
        m_sshd.terminate();
        m_sshd.waitForFinished();
    }

    void aFullQuotaIsExplained() {
        writeScript("full/gzip", "PATH=/usr/bin:/bin exec gzip \"$@\" >/dev/full");
        const Outcome outcome = framerace(
            QString("devices --on lab --via \"env PATH=%1:/usr/bin:/bin\"").arg(path("full").c_str()));
        QCOMPARE(outcome.status, 3);
        VERIFY_CONTAINS(
            outcome.err,
            QString("no room for the worker in %1 on lab").arg(path("cache/framerace/worker").c_str()));
        QVERIFY(fs::is_empty(path("cache/framerace/worker/parts")));
    }

    void theFirstConnectionInstallsAWorker() {
        QStringList activities;
        std::mutex mutex;
        const auto host = worker::Worker::on({"lab"}, {.activity = [&](const std::string& text) {
                                                 const std::scoped_lock lock(mutex);
                                                 activities += text.c_str();
                                             }});
        host->connect();
        const auto installing = [&] {
            const std::scoped_lock lock(mutex);
            return std::exchange(activities, {}).filter("installing the worker on lab");
        };
        QCOMPARE(installing().last(), "installing the worker on lab: 100 %");
        QVERIFY(host->devices().threads > 0);
        QVERIFY(fs::exists(installation() / "lib/libQt6Core.so.6"));
        QVERIFY(!fs::exists(installation() / "lib/libc.so.6"));
        host->disconnect();
        host->connect();
        QVERIFY(installing().isEmpty());
    }

    void everyCommandWorksThere() {
        const Outcome devices = framerace("devices --json --on lab");
        QVERIFY(devices.json()["host"] == "lab");
        QVERIFY(devices.json()["cpu"] == framerace("devices --json").json()["cpu"]);

        const Outcome run = framerace("run cascade sample:astronaut --json --on lab --via \"nice -n 1\"");
        QVERIFY(run.json()["host"] == "lab");
        QVERIFY(run.json()["boxes"] == framerace("run cascade sample:astronaut --json").json()["boxes"]);
        QVERIFY(run.json()["link"]["sent_bytes"] > 0);
        VERIFY_CONTAINS(framerace("verify canny sample:astronaut --on lab").out, "cpu     identical");

        fs::copy(test::installedFile("samples/digits.csv"), path("it's mine.csv"));
        VERIFY_CONTAINS(framerace("train svm \"it's mine.csv\" -o there.model --backend cpu --on lab").out,
                        "on cpu at lab, and ");
        QCOMPARE(framerace("train svm \"it's mine.csv\" -o here.model --backend cpu").status, 0);
        QCOMPARE(readFile(path("there.model")), readFile(path("here.model")));

        const QString sweep =
            "bench canny --sweep low=20,40 --backends cpu --quick --time-cap 0.1 -o run.json --on lab";
        VERIFY_CONTAINS(framerace(sweep).out, "on lab: ");
        QVERIFY(readJsonFile(path("run.json"))["host"] == "lab");
        QCOMPARE(framerace(sweep + " --resume").status, 0);
        QVERIFY(
            framerace("tune knn \"it's mine.csv\" --sweep k=1,3 --folds 2 --json --on lab").json()["host"] ==
            "lab");
    }

    void promptsReachTheUser() {
        QStringList prompts;
        bool trusting = false;
        const auto host =
            worker::Worker::on({"stranger"}, {.ask = [&](const std::string& prompt, std::stop_token) {
                                   prompts += prompt.c_str();
                                   const char* answer =
                                       prompts.last().contains("yes/no") ? "yes" : "open \"sesame\" $HOME\\";
                                   return trusting ? std::optional<std::string>(answer) : std::nullopt;
                               }});
        VERIFY_CONTAINS(test::thrownBy<UnavailableError>([&] { host->connect(); }), "was declined");
        QVERIFY(!fs::exists(path("learnt")));
        trusting = true;
        host->connect();
        QCOMPARE(prompts.size(), 3);
        VERIFY_CONTAINS(prompts[1], "fingerprint is SHA256:");
        VERIFY_CONTAINS(prompts[2], "Enter passphrase");
    }

    void aDeclinedPasswordIsNotAskedForAgain() {
        int prompts = 0;
        const auto host = worker::Worker::on({"keyless"}, {.ask = [&](const std::string&, std::stop_token) {
                                                 ++prompts;
                                                 return std::optional<std::string>();
                                             }});
        VERIFY_CONTAINS(test::thrownBy<UnavailableError>([&] { host->connect(); }), "was declined");
        QCOMPARE(prompts, 1);
    }

    void theGreetingIsNotTakenForTheCauseOfALoss() {
        writeScript("noting", "echo $$ >" + shellLine({path("lost")}) + "; exec \"$@\"");
        std::promise<std::string> lost;
        const auto host = worker::Worker::on({"lab", shellLine({path("noting")})},
                                             {.lost = [&](const std::string& why) { lost.set_value(why); }});
        host->connect();
        ::kill(std::stoi(readFile(path("lost"))), SIGKILL);
        const QString why = lost.get_future().get().c_str();
        VERIFY_CONTAINS(why, "the link to lab is lost");
        QVERIFY2(!why.contains("quota"), qPrintable(why));
    }

    void theLastWordOfAQueueIsShown() {
        QProcess client;
        client.setReadChannel(QProcess::StandardError);
        start(client, "devices --on lab --via \"echo srun: job 7 queued >&2; cat >/dev/null; true\"");
        QTRY_VERIFY_WITH_TIMEOUT(client.peek(10'000).contains("srun: job 7 queued"), 30'000);
        client.terminate();
        QVERIFY(client.waitForFinished());
    }

    void aFileThatWasCutShortIsSentAgain() {
        fs::resize_file(installation() / "lib/libQt6Core.so.6", 10);
        VERIFY_CONTAINS(framerace("devices --on lab").err, "is damaged");
        QCOMPARE(framerace("devices --on lab").status, 0);
    }

    void aChangedHostKeyIsRefused() {
        const Outcome outcome = framerace("devices --on impostor");
        QCOMPARE(outcome.status, 3);
        VERIFY_CONTAINS(outcome.err, "Host key verification failed");
    }

    void noWorkerOutlivesItsClient() {
        writeScript("noting", "echo $$ >" + shellLine({path("pid")}) + "; exec \"$@\"");
        QProcess client;
        start(client, QString("run svm-train random --references 200000 --backend serial --on lab --via %1")
                          .arg(path("noting").c_str()));
        const auto isWorker = [&] {
            return fs::exists(path("pid")) && fs::file_size(path("pid")) > 0 &&
                   readFile(fmt::format("/proc/{}/cmdline", std::stoi(readFile(path("pid")))))
                           .find("--worker") != std::string::npos;
        };
        QTRY_VERIFY_WITH_TIMEOUT(isWorker(), patienceMs);
        QTest::qWait(500);
        const pid_t id = std::stoi(readFile(path("pid")));
        QVERIFY(test::isRunning(id));
        client.kill();
        client.waitForFinished();
        QTRY_VERIFY_WITH_TIMEOUT(!test::isRunning(id), 10'000);
    }

    void anOldCLibraryIsExplained() {
        const std::string program =
            fs::relative(installation() / "bin/framerace", m_folder.path().toStdString());
        fs::remove(path(program));
        writeScript(program,
                    "for v in 2.9 2.34 2.33; do echo \"$0: libc.so.6: version \\`GLIBC_$v' not found\"; "
                    "done >&2; exit 1");
        VERIFY_CONTAINS(framerace("devices --on lab").err,
                        "the C library on lab is too old: this build needs glibc 2.34");
        // The next attempt repairs the installation.
        QCOMPARE(framerace("devices --on lab").status, 0);
    }
};

QTEST_GUILESS_MAIN(SshTest)
#include "ssh_test.moc"
