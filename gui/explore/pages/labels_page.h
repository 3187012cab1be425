#pragma once

#include "gui/background.h"
#include "gui/explore/pages/result_stack.h"

class QComboBox;
class QLabel;

namespace framerace {
struct Confusion;

} // namespace framerace

namespace framerace::ui {

class ConfusionView;
class QueryPanel;
class RegionView;
class RemedyPanel;
class StatusLabel;

/// What a classifier made of its queries: the accuracy, the confusion matrix, its regions and single queries.
class LabelsPage : public ResultPage {
public:
    explicit LabelsPage(SetupModel& model);

    void setFrame(const DisplayFramePtr& display) override;
    bool upToDate() const override { return m_shown == m_latest; }

private:
    /// What is worked out in the background.
    struct Findings {
        std::shared_ptr<const Confusion> confusion;
        Message advice;
    };

    void adopt(const DisplayFramePtr& display, const Findings& findings);
    void showHeadline(const DisplayFrame& display, const Problem& problem);
    void showPlane(const Scene& scene, const Problem& problem);
    void choosePlane();

    SetupModel& m_model;
    DisplayFramePtr m_latest;
    DisplayFramePtr m_shown;
    QLabel* m_accuracy;
    QLabel* m_details;
    QLabel* m_notes;
    StatusLabel* m_advice;
    RemedyPanel* m_remedies;
    QLabel* m_matrixHeading;
    QLabel* m_matrixCaption;
    QLabel* m_mapCaption;
    QComboBox* m_x;
    QComboBox* m_y;
    QStringList m_featureNames; ///< That the two boxes hold.
    ConfusionView* m_confusion;
    RegionView* m_regions;
    QueryPanel* m_queries;
    Background m_background;
};

} // namespace framerace::ui
