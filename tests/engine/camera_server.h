#pragma once

#include <QByteArray>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

namespace framerace::test {

/// A network camera on the loopback interface that shows a red picture, 256×256, 25 times a second. It lets
/// in the user "ann" with the password "p@ss/word".
class CameraServer {
public:
    enum class State {
        Sending,
        Silent, ///< Connections stay open, and no frames come.
        Off,    ///< Connections are closed.
    };

    /// "http" sends multipart JPEG, and "rtsp" sends H.264 over its TCP connection.
    explicit CameraServer(std::string scheme);
    ~CameraServer();

    /// `login` is empty or ends in "@".
    std::string address(const std::string& login) const;
    void setState(State state) { m_state = state; }
    int connections() const { return m_connections; }
    /// Returns when so many more frames have been sent.
    void awaitFrames(int count) const;

private:
    void accept(const std::stop_token& stop);
    void serve(int socket, const std::stop_token& stop);
    QByteArray answer(const QByteArray& request, bool& playing) const;
    QByteArray frameMessage(int frame) const;

    std::string m_scheme;
    QByteArray m_frame;
    int m_listener;
    int m_port = 0;
    std::atomic<State> m_state = State::Sending;
    std::atomic<int> m_connections = 0;
    std::atomic<int> m_sent = 0;
    std::jthread m_thread;
};

} // namespace framerace::test
