#include "gui/explore/controls/host_picker.h"

#include "gui/widgets.h"

#include <QAbstractItemView>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace framerace::ui {
namespace {

QDialog* makeHostDialog(QWidget* parent, const QString& name, const QString& title, const QString& accept,
                        QLayout* content) {
    auto* dialog = new QDialog(parent->window());
    dialog->setObjectName(name);
    dialog->setWindowTitle(title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setMinimumWidth(70 * dialog->fontMetrics().averageCharWidth());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* button = buttons->addButton(accept, QDialogButtonBox::AcceptRole);
    button->setObjectName("accept");
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QBoxLayout* all = column({buttons}, panelMargin);
    all->insertLayout(0, content);
    all->setContentsMargins(panelMargin, panelMargin, panelMargin, panelMargin);
    dialog->setLayout(all);
    button->setDefault(true); // Only a button that is in the dialog can be its default.
    return dialog;
}

/// Lets the dialog be accepted only while one of its fields has a text.
void requireText(QDialog* dialog) {
    const auto edits = dialog->findChildren<QLineEdit*>();
    const auto check = [edits, accept = dialog->findChild<QPushButton*>("accept")] {
        accept->setEnabled(std::ranges::any_of(
            edits, [](const QLineEdit* edit) { return !edit->text().trimmed().isEmpty(); }));
    };
    for (const QLineEdit* edit : edits)
        QObject::connect(edit, &QLineEdit::textChanged, dialog, check);
    check();
}

QLineEdit* namedLineEdit(const QString& name, const QString& example, const std::string& text = {}) {
    auto* edit = new QLineEdit(qs(text));
    edit->setObjectName(name);
    edit->setPlaceholderText(example);
    return edit;
}

} // namespace

HostPicker::HostPicker(HostModel& hosts) : m_hosts(hosts) {
    setObjectName("host");
    setAccessibleName("Machine");
    setToolTip("This computer, or a server that ssh reaches");
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(8);
    connect(this, &QComboBox::activated, this, &HostPicker::pick);
    connect(&hosts, &HostModel::changed, this, &HostPicker::fill);
    connect(&hosts, &HostModel::asked, this, &HostPicker::showPrompt);
    fill();
}

void HostPicker::fill() {
    std::vector<Route> routes = m_hosts.known();
    routes.insert(routes.begin(), Route());
    const bool connected = m_hosts.state() == HostModel::State::Connected;
    if (std::exchange(m_routes, routes) != routes || connected != m_connected) {
        m_connected = connected;
        clear();
        for (const Route& route : routes)
            addChoice(this, route.empty() ? "this computer" : describe(route), "route");
        insertSeparator(count());
        addChoice(this, "Add a host…", "add");
        if (connected)
            addChoice(this, "Open a file that lies there…", "open");
        view()->setMinimumWidth(std::min(view()->sizeHintForColumn(0) + 24, 480));
    }
    setCurrentIndex(static_cast<int>(std::ranges::find(routes, m_hosts.route()) - routes.begin()));
}

void HostPicker::pick(int index) {
    if (itemData(index) == "add")
        askForRoute();
    else if (itemData(index) == "open")
        askForFile();
    else
        m_hosts.choose(Route(m_routes.at(index)));
    fill();
}

void HostPicker::askForRoute() {
    QLineEdit* on = namedLineEdit("on", "me@lab.example.org", m_hosts.route().on);
    QLineEdit* via = namedLineEdit("via", "Optional, such as srun --gres=gpu:1", m_hosts.route().via);
    auto* form = new QFormLayout;
    form->addRow(
        secondaryLabel("Framerace connects with your own ssh, so your keys, agent and jump hosts apply. The "
                       "first time, it copies a worker into your cache folder there.",
                       true));
    form->addRow("&Host", on);
    form->addRow("&Start with", via);
    QDialog* dialog = makeHostDialog(this, "hostDialog", "Add a host", "Connect", form);
    connect(dialog, &QDialog::accepted, this, [=, this] {
        m_hosts.choose({on->text().trimmed().toStdString(), via->text().trimmed().toStdString()});
    });
    requireText(dialog);
    on->setFocus();
    dialog->open();
}

void HostPicker::askForFile() {
    QLineEdit* path = namedLineEdit("path", "/data/film.mp4, or ~/photos");
    QLabel* text = secondaryLabel("The path of a picture, a folder, a video, a data set or a cascade on " +
                                      describe(m_hosts.route()) + ". The file stays there.",
                                  true);
    QDialog* dialog =
        makeHostDialog(this, "remoteFileDialog", "Open a file on the server", "Open", column({text, path}));
    connect(dialog, &QDialog::accepted, this,
            [=, this] { Q_EMIT m_hosts.fileNamed(qs(std::string(remotePrefix)) + path->text().trimmed()); });
    requireText(dialog);
    path->setFocus();
    dialog->open();
}

void HostPicker::showPrompt(const QString& prompt, const HostModel::Answer& answer) {
    // ssh asks in this way whether to trust a key that it has not seen. All else may be secret.
    const bool yesOrNo = prompt.contains("(yes/no");
    auto* text = new QLabel(prompt.section("(yes/no", 0, 0).trimmed() + (yesOrNo ? "?" : ""));
    text->setTextFormat(Qt::PlainText);
    text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QBoxLayout* parts = column({text}, 8);
    QLineEdit* secret = nullptr;
    if (!yesOrNo) {
        secret = namedLineEdit("secret", {});
        secret->setEchoMode(QLineEdit::Password);
        parts->addWidget(secret);
        parts->addWidget(secondaryLabel("Your answer goes to ssh, and is not kept."));
    }
    QDialog* dialog =
        makeHostDialog(this, "sshPrompt", "ssh asks", yesOrNo ? "Trust this host" : "Continue", parts);
    connect(dialog, &QDialog::accepted, dialog,
            [=] { answer->set_value(secret != nullptr ? secret->text().toStdString() : "yes"); });
    connect(&m_hosts, &HostModel::promptWithdrawn, dialog, &QDialog::reject);
    if (yesOrNo) { // A key that is pressed while the prompt appears must not trust anyone.
        QPushButton* cancel = dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Cancel);
        cancel->setDefault(true);
        cancel->setFocus();
    } else {
        secret->setFocus();
    }
    dialog->open();
}

} // namespace framerace::ui
