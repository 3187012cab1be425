#pragma once

#include "engine/live/truth_scorer.h"
#include "gui/background.h"
#include "gui/theme.h"

namespace framerace::ui {

class LiveController;
class SetupModel;

/// Owns the true boxes, and keeps the score of the whole input in step with them and with the job. Files are
/// read and written, and pictures scored, in the background.
class TruthModel : public QObject {
    Q_OBJECT
public:
    TruthModel(SetupModel& model, LiveController& live);
    ~TruthModel() override;

    /// Null if there are none. Unsaved ones stay, with their own input, while another input is open.
    const std::shared_ptr<const InputTruth>& truth() const { return m_truth; }
    /// True if there are true boxes for the input on show.
    bool applies() const;
    /// Where they were loaded from or last saved; empty for new ones.
    const QString& path() const { return m_path; }
    /// True if save() wrote that file, so that writing it again loses nothing.
    bool ownsFile() const { return m_ownsFile; }
    bool unsaved() const { return m_edits != m_savedEdits; }
    const std::vector<std::string>& labels() const { return m_labels; }
    /// The label that a new box gets.
    std::string labelForNew() const;
    /// On reading and on scoring.
    std::vector<std::string> notes() const;

    // These three replace the true boxes, saved or not.
    void load(const QString& path, const std::string& label = {}, double overlap = defaultOverlap);
    void startEmpty();
    void close();

    void setLabel(const std::string& label);
    void setOverlap(double overlap);
    /// Replaces a frame's boxes of all labels, in the pixels of the decoded picture. It can be undone.
    void setBoxes(std::int64_t frame, std::vector<TrueBox> boxes);

    /// `done` is called only if the file was written.
    void save(const QString& path, const std::function<void()>& done = {});
    /// For an end with no time to ask: saves into the user's data folder, and names the file on standard
    /// error.
    void rescue();

    /// While `scoring()`, it is that of an earlier state.
    const std::optional<InputScore>& score() const { return m_score; }
    bool scoring() const { return m_scoring; }
    std::int64_t picturesDone() const { return m_scorer.picturesDone(); }

Q_SIGNALS:
    void changed();
    void scoreChanged();
    /// Empty true boxes are ready to be drawn.
    void started();
    void announced(framerace::ui::Tone tone, const QString& text);

private:
    class Edit;
    struct Loaded;
    using Entry = std::shared_ptr<const TruthEntry>;

    void read(const QString& path, const std::string& label, double overlap,
              const Background::Failure& failed);
    void adopt(const Loaded& loaded, const QString& path);
    void change(const std::function<void(InputTruth&)>& edit);
    void followInput();
    void followJob();
    void stopReading();
    void stopScoring();
    /// The work of saving, which returns what to tell the user.
    std::function<QString()> saving(const QString& path);

    SetupModel& m_model;
    LiveController& m_live;
    std::shared_ptr<const InputTruth> m_truth;
    std::shared_ptr<const std::vector<TruthEntry>> m_unused; ///< Of other pictures; they are saved too.
    std::vector<std::string> m_labels;
    std::string m_usualLabel; ///< For new boxes while all labels count.
    std::vector<std::string> m_notes;
    QString m_path;
    bool m_ownsFile = false;
    bool m_reading = false;
    std::stop_source m_stopReading; ///< Another loading, or closing, ends the one under way.
    /// Each state of the boxes has a number of its own, so that undoing back to the saved one is seen.
    int m_edits = 0;
    int m_savedEdits = 0;
    int m_lastEdit = 0;

    std::optional<InputScore> m_score;
    std::string m_scoreFault;
    bool m_scoring = false;
    Job m_scoredJob; ///< These two are what the latest scoring was started for.
    std::shared_ptr<const InputTruth> m_scoredTruth;
    std::stop_source m_stopScoring;
    TruthScorer m_scorer; ///< Belongs to the thread of m_worker.
    Background m_worker;
    Background m_reader;
};

} // namespace framerace::ui
