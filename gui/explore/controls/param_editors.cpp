#include "gui/explore/controls/param_editors.h"

#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QGuiApplication>
#include <QLineEdit>
#include <QSlider>
#include <QToolButton>

#include <cmath>

namespace framerace::ui {
namespace {

constexpr int realDecimals = 6;
constexpr int largestSide = 99999;

int digitsWide(const QWidget* widget, int digits) {
    return widget->fontMetrics().horizontalAdvance(QString(digits, '8'));
}

/// Round numbers at about equal factors, after 0 if that is allowed.
std::vector<double> logarithmicNotches(const ParamSpec& spec) {
    const bool whole = spec.type() == ParamType::Integer;
    const double low = spec.min > 0 ? spec.min : whole ? 1 : 1e-5;
    const double high = spec.sliderMax > 0 ? spec.sliderMax : spec.max;
    std::vector<double> notches{spec.min};
    for (int power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) < high; ++power) {
        for (const double digits : {1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0}) {
            const double number =
                QString::number(digits * std::pow(10, power), 'f', whole ? 0 : realDecimals).toDouble();
            if (number >= low && number > notches.back() && number < high)
                notches.push_back(number);
        }
    }
    notches.push_back(high);
    return notches;
}

/// Shows no trailing zeros, and moves an even number on to the next odd one where it must be odd.
class NumberBox : public QDoubleSpinBox {
public:
    explicit NumberBox(const ParamSpec& spec) : m_odd(spec.odd) {
        if (spec.min == 0)
            setSpecialValueText(qs(spec.unset));
        if (spec.logarithmic)
            setStepType(AdaptiveDecimalStepType);
        QLocale plain = QLocale::c(); // As on the command line.
        plain.setNumberOptions(QLocale::OmitGroupSeparator | QLocale::RejectGroupSeparator);
        setLocale(plain);
        setDecimals(spec.type() == ParamType::Integer ? 0 : realDecimals);
        setRange(spec.min, spec.max);
        setSingleStep(spec.odd ? 2 : spec.step);
        setKeyboardTracking(false);
        setCorrectionMode(CorrectToNearestValue);
    }

    QString textFromValue(double number) const override {
        return QString::number(number, 'f', QLocale::FloatingPointShortest);
    }

    double valueFromText(const QString& typed) const override {
        const double number = QDoubleSpinBox::valueFromText(typed);
        return m_odd ? static_cast<int>(number) | 1 : number;
    }

private:
    bool m_odd;
};

class NumberEditor : public ParamEditor {
public:
    explicit NumberEditor(const ParamSpec& param)
        : ParamEditor(param), m_box(new NumberBox(param)), m_slider(new QSlider(Qt::Horizontal)) {
        if (param.logarithmic)
            m_notches = logarithmicNotches(param);
        m_box->setFixedWidth(digitsWide(this, param.logarithmic ? 7 : 6) + 32);
        m_slider->setRange(0, notchOf(param.sliderMax > 0 ? param.sliderMax : param.max));
        m_slider->setAccessibleName(qs(param.label));
        arrange(makeLabel(), m_box, m_slider);
        connect(m_box, &QDoubleSpinBox::valueChanged, this, [this](double number) { report(number, false); });
        connect(m_slider, &QSlider::valueChanged, this, [this](int notch) {
            // A click on the groove moves the slider before it counts as pressed.
            const bool continuing = m_moved && m_slider->isSliderDown();
            report(numberAt(notch), continuing);
            m_moved = m_slider->isSliderDown() || QGuiApplication::mouseButtons() != Qt::NoButton;
        });
        connect(m_slider, &QSlider::sliderReleased, this, [this] { m_moved = false; });
    }

private:
    /// Notches lie on multiples of the step, which the minimum need not be.
    double firstNotch() const {
        return spec().odd ? spec().min : std::floor(spec().min / m_box->singleStep()) * m_box->singleStep();
    }
    int notchOf(double number) const {
        if (!m_notches.empty())
            return static_cast<int>(std::ranges::lower_bound(m_notches, number) - m_notches.begin());
        return qRound((number - firstNotch()) / m_box->singleStep());
    }
    double numberAt(int notch) const {
        if (!m_notches.empty())
            return m_notches.at(notch);
        const double number = std::clamp(firstNotch() + notch * m_box->singleStep(), spec().min, spec().max);
        return QString::number(number, 'f', realDecimals).toDouble(); // 0.3, not 0.30000000000000004
    }

    void report(double number, bool continuing) {
        Q_EMIT edited(spec().type() == ParamType::Integer ? ParamValue(qRound(number)) : ParamValue(number),
                      continuing);
    }

    void display(const ParamValue& value) override {
        const double number =
            spec().type() == ParamType::Integer ? std::get<int>(value) : std::get<double>(value);
        const QSignalBlocker quietBox(m_box);
        const QSignalBlocker quietSlider(m_slider);
        if (m_box->value() != number)
            m_box->setValue(number);
        m_slider->setValue(notchOf(number));
    }

    NumberBox* m_box;
    QSlider* m_slider;
    std::vector<double> m_notches; ///< If it moves by factors.
    bool m_moved = false;          ///< The current drag has already changed the value.
};

class FlagEditor : public ParamEditor {
public:
    explicit FlagEditor(const ParamSpec& param) : ParamEditor(param), m_box(new QCheckBox(qs(param.label))) {
        arrange(m_box, nullptr);
        connect(m_box, &QCheckBox::clicked, this, [this](bool on) { Q_EMIT edited(on, false); });
    }

private:
    void display(const ParamValue& value) override { m_box->setChecked(std::get<bool>(value)); }

    QCheckBox* m_box;
};

class ChoiceEditor : public ParamEditor {
public:
    explicit ChoiceEditor(const ParamSpec& param) : ParamEditor(param), m_box(comboBox({})) {
        for (const std::string& choice : param.choices)
            m_box->addItem(qs(choice));
        m_box->setFixedWidth(digitsWide(this, 10) + 36);
        arrange(makeLabel(), m_box);
        connect(m_box, &QComboBox::activated, this,
                [this](int index) { Q_EMIT edited(spec().choices.at(index), false); });
    }

private:
    void display(const ParamValue& value) override {
        m_box->setCurrentText(qs(std::get<std::string>(value)));
    }

    QComboBox* m_box;
};

class TextEditor : public ParamEditor {
public:
    explicit TextEditor(const ParamSpec& param) : ParamEditor(param), m_field(new QLineEdit) {
        m_field->setPlaceholderText(qs(param.unset));
        m_field->setFixedWidth(digitsWide(this, 10) + 36);
        arrange(makeLabel(), m_field);
        connect(m_field, &QLineEdit::editingFinished, this, [this] {
            m_field->setModified(false);
            Q_EMIT edited(m_field->text().trimmed().toStdString(), false);
        });
    }

private:
    void display(const ParamValue& value) override {
        if (!m_field->isModified())
            m_field->setText(qs(std::get<std::string>(value)));
    }

    QLineEdit* m_field;
};

class SizeEditor : public ParamEditor {
public:
    explicit SizeEditor(const ParamSpec& param)
        : ParamEditor(param), m_width(makeSide("width")), m_height(makeSide("height")) {
        auto* sides = new QWidget;
        sides->setLayout(row({m_width, secondaryLabel("×"), m_height}, 3));
        sides->setFixedWidth(digitsWide(this, 10) + 36);
        arrange(makeLabel(), sides);
    }

private:
    QSpinBox* makeSide(const QString& name) {
        auto* side = new QSpinBox;
        side->setAccessibleName(qs(spec().label) + ' ' + name);
        side->setRange(0, largestSide);
        side->setButtonSymbols(QAbstractSpinBox::NoButtons);
        side->setKeyboardTracking(false);
        side->setMinimumWidth(1);
        connect(side, &QSpinBox::valueChanged, this, [this](int typed) {
            // Half a size is of no use, so the other side follows to or from 0.
            Size sides{m_width->value(), m_height->value()};
            if (sides.empty())
                sides = {typed, typed};
            Q_EMIT edited(sides, false);
        });
        return side;
    }

    void display(const ParamValue& value) override {
        const QSignalBlocker quietWidth(m_width);
        const QSignalBlocker quietHeight(m_height);
        m_width->setValue(std::get<Size>(value).width);
        m_height->setValue(std::get<Size>(value).height);
    }

    QSpinBox* m_width;
    QSpinBox* m_height;
};

} // namespace

ParamEditor::ParamEditor(const ParamSpec& spec) : m_spec(spec) {
    const QString standard = qs(spec.show(spec.defaultValue));
    setObjectName("param:" + qs(spec.id));
    setToolTip(wrappedTip(qs(spec.help) + "\n--" + qs(spec.id) + ", default " + standard));
    QAction* reset = makeAction(this, "reset", "Reset to " + standard, {}, symbol("reset"));
    connect(reset, &QAction::triggered, this, [this] { Q_EMIT edited(m_spec.defaultValue, false); });
    QToolButton* button = toolButton(reset);
    button->setIconSize({12, 12});
    button->setFixedSize(20, 20);
    m_reset = button;
}

void ParamEditor::setValue(const ParamValue& value) {
    m_reset->setVisible(value != m_spec.defaultValue);
    display(value);
}

void ParamEditor::arrange(QWidget* label, QWidget* control, QWidget* below) {
    label->setMinimumHeight(m_reset->height());
    QBoxLayout* line = row({label, m_reset, nullptr}, 3);
    QBoxLayout* all = column({}, 1);
    all->addLayout(line);
    if (control) {
        control->setAccessibleName(qs(m_spec.label));
        line->addWidget(control);
    }
    if (below)
        all->addWidget(below);
    setLayout(all);
}

QLabel* ParamEditor::makeLabel() const {
    return new QLabel(qs(m_spec.label));
}

ParamEditor* makeValueEditor(const ParamSpec& spec) {
    switch (spec.type()) {
    case ParamType::Flag:
        return new FlagEditor(spec);
    case ParamType::Choice:
        return new ChoiceEditor(spec);
    case ParamType::Text:
        return new TextEditor(spec);
    case ParamType::Size:
        return new SizeEditor(spec);
    default:
        return new NumberEditor(spec);
    }
}

} // namespace framerace::ui
