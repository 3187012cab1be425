#pragma once

// The Explore tab's charts.

#include "engine/model/colours.h"
#include "engine/model/output.h"

#include <QTimer>
#include <QWidget>

class QCustomPlot;
class QLabel;

namespace framerace::ui {

/// A titled plot that follows the palette and redraws a few times a second at most.
class LiveChart : public QWidget {
public:
    explicit LiveChart(const QString& title);

protected:
    QCustomPlot& plot() const { return *m_plot; }
    /// Shows the series' names, each in its colour, beside the title. One without a name is left out.
    void showLegend();
    void useLogarithmicValues();
    void redrawSoon();
    /// Called before each redraw.
    virtual void prepare() = 0;

    void changeEvent(QEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    void followPalette();

    QCustomPlot* m_plot;
    QLabel* m_legend;
    QTimer m_redraw;
};

/// One line for each series, over the latest runs.
class RollingChart : public LiveChart {
public:
    enum class Scale { Logarithmic, Factor };
    RollingChart(const QString& title, Scale scale);

    /// A second value for the same run replaces the first. The line breaks where a run has no value.
    void add(const QString& series, const QColor& colour, int run, double value);
    void clear();
    int pointCount() const;

private:
    void prepare() override;

    Scale m_scale;
    int m_lastRun = 0;
};

/// How many windows are left after each stage of a cascade.
class FunnelChart : public LiveChart {
public:
    FunnelChart();

    void setFunnels(const std::vector<Funnel>& funnels, Colour overlay);

protected:
    bool event(QEvent* event) override;

private:
    void prepare() override;
    void addGraphs();

    std::vector<Funnel> m_funnels;
    Colour m_overlay = 0;
};

} // namespace framerace::ui
