// The window with its work on a server, for which a worker on this machine stands in.

#include "engine/bench/results.h"
#include "gui/bench/sweep_runner.h"
#include "gui/explore/controls/run_panel.h"
#include "gui/explore/state/hardware.h"
#include "gui/settings.h"
#include "kernels/cuda/cards.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"
#include "tests/worker/server.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>
#include <QTextDocumentFragment>

namespace framerace::test {

/// A machine with cards that the one running the tests does not have. It does no work.
class HostWithCards : public Host {
public:
    explicit HostWithCards(const std::vector<cuda::DeviceInfo>& cards)
        : m_platform(cuda::platformOf(cards, {"75", 12040, 12040})) {}

    const Route& route() const override { return m_route; }
    std::string name() const override { return m_route.on; }
    Devices devices() override { return {"A CPU", 4, m_platform}; }
    opencl::Platform openCl() override { return {.devices = {{.name = "<b>A card</b>"}}}; }

private:
    Route m_route{.on = "desktop"};
    cuda::Platform m_platform;
};

class HostsSuite : public GuiSuite {
    Q_OBJECT
    using State = ui::HostModel::State;

    static void addHost(Driver& app, const Route& route) {
        app.choose("host", "add");
        auto& dialog = app.find<QDialog>("hostDialog");
        app.find<QLineEdit>("on", &dialog).setText(route.on.c_str());
        app.find<QLineEdit>("via", &dialog).setText(route.via.c_str());
        QTest::keyClick(&app.find<QLineEdit>("on", &dialog), Qt::Key_Return);
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }

    static bool showsTheServersAnswer(Driver& app) {
        Job here = app.job();
        here.host.reset();
        return app.settle() && !app.scene().result.host.empty() &&
               compareOutputs(app.scene().result.output, expectedOutput(here)).identical();
    }

private Q_SLOTS:
    void oldCardsAndMissingTensorCoresAreExplained() {
        const Driver app; // For its folder of settings.
        ui::SetupModel model(catalog());
        ui::Settings settings;
        const ui::Hardware hardware(model);
        ui::HostModel hosts(model, settings);
        const ui::RunPanel panel(model, hardware, hosts);
        const auto note = [&] { return panel.findChild<QLabel*>("gpuNote")->text(); };
        const auto automatic = [&] { return panel.findChild<QComboBox*>("backend")->itemText(0); };
        const cuda::DeviceInfo old{.name = "NVIDIA GeForce GTX 1060", .major = 6, .minor = 1};
        const cuda::DeviceInfo plain{.index = 1, .name = "NVIDIA GeForce GTX 1660", .major = 7, .minor = 5};

        model.setHost(std::make_shared<HostWithCards>(std::vector{old}), "auto", {});
        QCOMPARE(automatic(), "auto: cpu");
        QCOMPARE(chooseBackend(model.job()).id, "cpu");
        VERIFY_CONTAINS(note(), "cannot be used: it has compute capability 6.1");

        model.setHost(std::make_shared<HostWithCards>(std::vector{old, plain}), "auto", {});
        QCOMPARE(automatic(), "auto: cuda");
        QVERIFY(!panel.findChild<QCheckBox*>("gpu0")->isEnabled());
        QVERIFY(panel.findChild<QCheckBox*>("gpu1")->isChecked());
        QVERIFY(!note().contains("tensor"));
        for (const char* id : {"knn", "svm"}) {
            model.setAlgorithm(id);
            VERIFY_CONTAINS(note(), "GPU 1 has no tensor cores");
        }
        Job unnamed = model.job();
        unnamed.resources = {};
        QCOMPARE(chooseBackend(unnamed).id, "cpu");

        model.setAlgorithm("window");
        EVENTUALLY(panel.findChild<QRadioButton*>("opencl0"));
        const QString tip = panel.findChild<QRadioButton*>("opencl0")->toolTip();
        VERIFY_CONTAINS(QTextDocumentFragment::fromHtml(tip).toPlainText(), "<b>A card</b>");
    }

    void goesOnHereWhileTheLinkIsLost() {
        const PretendServer server;
        Driver app;
        QCOMPARE(app.find<QComboBox>("host").currentText(), "this computer");
        addHost(app, server.route());
        EVENTUALLY(app.job().host);
        app.window.model().setParam("low", 33.0);
        app.window.model().setBackend("opencv");
        QVERIFY(showsTheServersAnswer(app));
        EVENTUALLY_CONTAINS(app.text("link"), "Against this computer");
        EVENTUALLY_CONTAINS(app.text("baseline"), "On " + QSysInfo::machineHostName());
        VERIFY_CONTAINS(app.text("gpuNote"), "Its CPU: ");

        server.setDown(true);
        server.signal(SIGKILL);
        EVENTUALLY_CONTAINS(app.notice(), "is lost");
        app.window.model().setParam("low", 44.0);
        QVERIFY(showsExpected(app));
        QVERIFY(app.scene().result.host.empty());
        QCOMPARE(app.job().backend, "auto");
        VERIFY_CONTAINS(app.text("gpuNote"), "tries to connect again");

        server.setDown(false);
        EVENTUALLY_CONTAINS(app.notice(), "again");
        QVERIFY(showsTheServersAnswer(app));
        QCOMPARE(app.job().backend, "opencv");

        app.window.hosts().choose({});
        QVERIFY(!app.job().host);
        EVENTUALLY(!isRunning(server.processId()));
        QVERIFY(std::ranges::count(app.window.hosts().known(), server.route()) == 1);
    }

    void aHostThatCannotBeReachedChangesNothing() {
        Driver app;
        addHost(app, {.via = "echo 'srun: <b>no such partition</b>' >&2; false"});
        EVENTUALLY_CONTAINS(app.notice(), "srun: <b>no such partition</b>");
        QCOMPARE(app.find<QComboBox>("host").currentText(), "this computer");
        QVERIFY(showsExpected(app));
    }

    void promptsOfSshAppearInTheWindow() {
        const PretendServer server;
        Driver app;
        const std::string asking = R"sh(test "$("$SSH_ASKPASS" "me@lab's password: ")" = 'a $ecret' && )sh";
        for (const bool answered : {false, true}) {
            addHost(app, {.via = asking + server.route().via});
            EVENTUALLY(app.window.findChild<QDialog*>("sshPrompt"));
            auto& secret = app.find<QLineEdit>("secret");
            QCOMPARE(secret.echoMode(), QLineEdit::Password);
            secret.setText("a $ecret");
            QTest::keyClick(&secret, answered ? Qt::Key_Return : Qt::Key_Escape);
            EVENTUALLY(app.window.hosts().state() == (answered ? State::Connected : State::Here));
            if (!answered)
                VERIFY_CONTAINS(app.notice(), "Not connected to");
        }
    }

    void theReturnKeyTrustsNoHost() {
        const PretendServer server;
        Driver app;
        const std::string asking = R"sh(test "$("$SSH_ASKPASS" 'Continue (yes/no)? ')" = yes && )sh";
        for (const bool trusted : {false, true}) {
            addHost(app, {.via = asking + server.route().via});
            EVENTUALLY(app.window.findChild<QDialog*>("sshPrompt"));
            auto& prompt = app.find<QDialog>("sshPrompt");
            if (trusted)
                app.find<QPushButton>("accept", &prompt).click();
            else
                QTest::keyClick(prompt.focusWidget(), Qt::Key_Return);
            EVENTUALLY(app.window.hosts().state() == (trusted ? State::Connected : State::Here));
        }
    }

    void opensAndRacesAFileOnTheServer() {
        const PretendServer server;
        const QString picture = m_box->picture("a.png", {200, 150});
        QVERIFY(QFile::copy(picture, server.path("there.png").c_str()));
        Driver app;
        addHost(app, server.route());
        EVENTUALLY(app.job().host);
        app.choose("host", "open");
        QVERIFY(!app.find<QPushButton>("accept").isEnabled());
        app.find<QLineEdit>("path").setText("there.png");
        QVERIFY(app.find<QPushButton>("accept").isEnabled());
        app.find<QDialog>("remoteFileDialog").accept();
        EVENTUALLY(app.scene().result.input.frame.name == "remote:there.png");
        QVERIFY(app.settle());
        Job here = app.job();
        here.host.reset();
        here.input = picture.toStdString();
        QVERIFY(compareOutputs(app.scene().result.output, expectedOutput(here)).identical());

        // A preset says nothing of where it runs, so it runs on the chosen host.
        app.window.open(m_box->write(
            "sweep.json", R"({"format": 1, "job": {"algorithm": "canny", "input": "remote:there.png"},
            "bench": {"backends": ["cpu"], "quick": true, "time_cap_s": 0.1}})"));
        const std::string saved = ui::SweepRunner::autosavePath().toStdString();
        EVENTUALLY(QFile::exists(saved.c_str()));
        QCOMPARE(bench::loadResults(saved, catalog()).machine.host, app.job().host->name());
    }
};

std::unique_ptr<QObject> makeHostsSuite() {
    return std::make_unique<HostsSuite>();
}

} // namespace framerace::test

#include "hosts_suite.moc"
