#include "gui/background.h"

#include "gui/widgets.h"

#include <QThreadPool>

namespace framerace::ui {

Background::Background() : m_pool(new QThreadPool(this)) {
    m_pool->setMaxThreadCount(1);
}

Background::~Background() {
    m_stop.request_stop();
    m_pool->waitForDone();
}

void Background::post(std::function<void()> work) {
    m_pool->start(std::move(work));
}

void Background::discard(std::shared_ptr<const void> value) {
    if (value)
        post([last = std::move(value)] {});
}

void Background::start(const std::function<Answer(std::stop_token)>& task, const Failure& failed) {
    post([this, task, failed] {
        Answer answer;
        try {
            answer = task(m_stop.get_token());
        } catch (const Cancelled&) {
            return;
        } catch (const std::exception& error) {
            answer = [failed, message = explained(error)] { failed(message); };
        }
        QMetaObject::invokeMethod(this, std::move(answer), Qt::QueuedConnection);
    });
}

} // namespace framerace::ui
