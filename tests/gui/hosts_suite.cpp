// The window with its work on a server, for which a worker on this machine stands in.

#include "engine/bench/results.h"
#include "gui/bench/sweep_runner.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"
#include "tests/worker/server.h"

#include <QComboBox>
#include <QDialog>
#include <QLineEdit>

namespace framerace::test {

class HostsSuite : public GuiSuite {
    Q_OBJECT
    using State = ui::HostModel::State;

    static void addHost(Driver& app, const Route& route) {
        app.choose("host", "add");
        auto& dialog = app.find<QDialog>("hostDialog");
        app.find<QLineEdit>("on", &dialog).setText(route.on.c_str());
        app.find<QLineEdit>("via", &dialog).setText(route.via.c_str());
        dialog.accept();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }

    static bool showsTheServersAnswer(Driver& app) {
        Job here = app.job();
        here.host.reset();
        return app.settle() && !app.scene().result.host.empty() &&
               compareOutputs(app.scene().result.output, expectedOutput(here)).identical();
    }

private Q_SLOTS:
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
            app.find<QDialog>("sshPrompt").done(answered ? QDialog::Accepted : QDialog::Rejected);
            EVENTUALLY(app.window.hosts().state() == (answered ? State::Connected : State::Here));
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
        app.find<QLineEdit>("path").setText("there.png");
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
