#pragma once

#include <QObject>

#include <functional>
#include <memory>
#include <stop_token>

class QThreadPool;

namespace framerace::ui {

/// Runs tasks in order on one thread of its own, and hands their answers to the window's thread.
/// Destroying it triggers the tasks' stop token, waits for them and drops their answers.
class Background : public QObject {
public:
    using Failure = std::function<void(const QString& message)>;

    Background();
    ~Background() override;

    /// Calls `work(stop)` on the thread, then `done` with its value or `failed` with what it threw.
    /// Neither is called if it throws Cancelled.
    template <typename Work, typename Done>
    void run(const Work& work, const Done& done, const Failure& failed) {
        const auto task = [work, done](std::stop_token stop) -> Answer {
            return [done, value = work(stop)] { done(value); };
        };
        start(task, failed);
    }

    /// For work that has no answer and throws nothing.
    void post(std::function<void()> work);

    /// Lets go of `value` on the thread: freeing a frame can mean a call to the GPU driver.
    void discard(std::shared_ptr<const void> value);

private:
    using Answer = std::function<void()>;
    void start(const std::function<Answer(std::stop_token)>& task, const Failure& failed);

    std::stop_source m_stop;
    QThreadPool* m_pool;
};

} // namespace framerace::ui
