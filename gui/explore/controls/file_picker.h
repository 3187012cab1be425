#pragma once

#include "engine/model/colours.h"
#include "gui/background.h"
#include "gui/explore/controls/param_editors.h"

#include <QHash>

class QBoxLayout;
class QMenu;
class QToolButton;

namespace framerace::ui {

class Settings;

/// Edits a parameter of type Files or File: one row for each file, with its colour and a line about it. Each
/// row's menu offers the recent files, the stock files and Browse. Files are read in the background.
class FilePicker : public ParamEditor {
public:
    FilePicker(const ParamSpec& param, Settings& settings);

    void setOverlayColour(Colour colour);

private:
    struct Description {
        QString text;
        bool failed = false;
    };
    struct Row {
        QWidget* widget;
        QToolButton* file;
        QLabel* about;
        QWidget* remove;
    };

    void display(const ParamValue& value) override;
    bool single() const { return spec().type() == ParamType::File; }
    void refresh();
    Row makeRow(int index);
    /// `index` is the row to replace, or -1 to add one.
    QMenu* makeMenu(int index, QWidget* parent);
    void fillMenu(QMenu* menu, int index);
    void choose(int index, const QString& file);
    void describe(const QString& file, Background& reader);
    void showDescription(const QString& file, const Description& description);
    /// The title of a stock file, or else the name of the file.
    QString nameOf(const QString& file) const;
    StockName stockNameOf(const QString& file) const;
    QString menuText(const QString& file) const;

    Settings& m_settings;
    Colour m_overlay = OverlayStyle().colour;
    std::vector<std::string> m_files;
    QStringList m_stock;
    QHash<QString, Description> m_descriptions;
    QBoxLayout* m_list;
    std::vector<Row> m_rows; ///< Spare ones are hidden, since a row may be in the middle of its own click.
    Background m_chosenReader;
    Background m_menuReader; ///< Apart, so that a chosen file never waits for the whole stock.
};

} // namespace framerace::ui
