// An input that lies on a server. server/frames.cpp is its other side.

#include "engine/worker/client/errand.h"

#include <cstdlib>
#include <filesystem>

namespace framerace::worker {

namespace {

/// Black pixels that take no memory until someone writes to them.
Image blankPicture(Size size) {
    expect(!size.empty() && size.area() <= maxPixels, "a picture's size is out of range");
    auto* pixels = static_cast<std::uint8_t*>(std::calloc(size.area(), 1));
    if (pixels == nullptr)
        throw OutOfMemory(size.area());
    return {size, 1, std::shared_ptr<std::uint8_t>(pixels, std::free)};
}

/// A frame's name decides which file is sent for it and what its outputs are called, so the worker must not
/// be free to choose it.
bool isWithin(const std::string& name, const std::string& input) {
    const std::filesystem::path rest = std::filesystem::path(name).lexically_relative(input);
    return isRemoteName(name) && !rest.empty() && std::count(rest.begin(), rest.end(), "..") == 0;
}

class RemoteSource final : public Source {
public:
    RemoteSource(std::shared_ptr<Worker> worker, std::string input, const SourceOptions& options,
                 std::optional<InputKind> kind)
        : m_worker(std::move(worker)),
          m_input(std::move(input)),
          m_reading(options.reading),
          m_kind(kind),
          m_withhold(options.mayWithhold) {
        fetch(0, options.stop);
    }

    SourceInfo info() const override {
        const std::scoped_lock lock(m_infoMutex);
        return m_info;
    }

    std::optional<Frame> read(std::stop_token stop) override {
        // Without pixels, several frames come with each round trip.
        constexpr int outlinesAtOnce = 16;
        if (m_ahead.empty())
            fetch(m_withhold ? outlinesAtOnce : 1, stop);
        if (m_ahead.empty())
            return std::nullopt;
        auto next = std::move(m_ahead.front());
        m_ahead.pop_front();
        if (const auto* fault = std::get_if<Message>(&next))
            throw ParamError(*fault);
        std::get<Frame>(next).captured = Clock::now();
        return std::get<Frame>(std::move(next));
    }

    void seek(std::int64_t index, std::stop_token /*stop*/) override {
        m_ahead.clear();
        const std::int64_t frames = info().frames;
        m_next = std::max<std::int64_t>(frames > 0 ? std::min(index, frames - 1) : index, 0);
    }

private:
    void fetch(int count, const std::stop_token& stop) {
        Errand errand(*m_worker, stop);
        const Json answer = errand.call("frames", {{"path", errand.placeFile(m_input)},
                                                   {"reading", pack(m_reading)},
                                                   {"kind", pack(m_kind)},
                                                   {"first", m_next},
                                                   {"count", count},
                                                   {"withhold", m_withhold}});
        for (const Json& entry : listOf(partOf(answer, "frames"))) {
            if (entry.contains("fault"))
                m_ahead.emplace_back(errand.inOurWords(unpack<Message>(entry, "fault")));
            else
                m_ahead.emplace_back(frameOf(entry, errand));
        }
        m_next = unpack<std::int64_t>(answer, "next");
        auto info = unpack<SourceInfo>(answer, "info");
        for (Message& note : info.notes)
            note = errand.inOurWords(note);
        const std::scoped_lock lock(m_infoMutex);
        m_info = std::move(info);
    }

    Frame frameOf(const Json& entry, const Errand& errand) const {
        Frame frame{.index = unpack<std::int64_t>(entry, "index"),
                    .seconds = unpack<double>(entry, "seconds"),
                    .name = errand.inOurWords(unpack<std::string>(entry, "name")),
                    .notes = unpack<std::vector<Message>>(entry, "notes"),
                    .page = unpack<std::optional<int>>(entry, "page"),
                    .withheld = !entry.contains("pixels")};
        expect(isWithin(frame.name, m_input) && frame.index >= 0, "a frame is not of its input");
        for (Message& note : frame.notes)
            note = errand.inOurWords(note);
        if (!frame.withheld)
            frame.content = unpack<Image>(entry, "pixels");
        else if (entry.contains("size"))
            frame.content = blankPicture(unpack<Size>(entry, "size"));
        else
            frame.content = DataFile{frame.name, std::make_shared<const std::string>()};
        return frame;
    }

    std::shared_ptr<Worker> m_worker;
    std::string m_input;
    Reading m_reading;
    std::optional<InputKind> m_kind;
    bool m_withhold;
    mutable std::mutex m_infoMutex;
    SourceInfo m_info;
    std::int64_t m_next = 0;
    std::deque<std::variant<Frame, Message>> m_ahead; ///< A message stands for a bad file of a folder.
};

} // namespace

std::unique_ptr<Source> Worker::open(const std::string& input, const SourceOptions& options,
                                     std::optional<InputKind> kind) {
    return std::make_unique<RemoteSource>(shared_from_this(), input, options, kind);
}

} // namespace framerace::worker
