#include "engine/worker/server/frames.h"

#include "engine/media/camera_address.h"
#include "engine/media/cameras.h"
#include "engine/media/image_file.h"
#include "engine/run/open_input.h"
#include "engine/worker/link/digest.h"
#include "engine/worker/server/store.h"
#include "kernels/core/memory.h"

#include <fmt/format.h>

namespace framerace::worker {

namespace {

constexpr std::size_t mostOpenInputs = 8;

std::string keyOfInput(const std::string& path, const Reading& reading) {
    return fmt::format("{} {} {}", path, Store::isGrowing(path) ? "" : stampOfFile(path),
                       dumpJson(pack(reading)));
}

std::string keyOfFrame(const std::string& path, const Reading& reading, std::int64_t index) {
    return fmt::format("{} {}", keyOfInput(path, reading), index);
}

std::unique_ptr<Source> openFile(const std::string& path, Reading reading, std::optional<InputKind> kind,
                                 const std::stop_token& stop) {
    if (isNetworkAddress(path) || parseCameraInput(path))
        throw InputError(path + ": a server's cameras cannot be used");
    reading.decoder = Decoder::Cpu;
    return openInput(path, {.reading = reading, .readAhead = !Store::isGrowing(path), .stop = stop}, kind);
}

Json outlineOf(const Frame& frame, bool withhold) {
    Json json{{"name", frame.name},
              {"index", frame.index},
              {"seconds", frame.seconds},
              {"notes", pack(frame.notes)},
              {"page", pack(frame.page)}};
    if (frame.hasPicture())
        json[withhold ? "size" : "pixels"] = withhold ? pack(frame.picture().size()) : pack(frame.picture());
    return json;
}

} // namespace

std::size_t weightOf(const Image& picture) {
    return std::max<std::size_t>(picture.bytes(), 1 << 23);
}

std::size_t roomForPictures() {
    return std::min(availableMemory() / 8, std::size_t{1} << 30);
}

Frames::Frames() : m_readers(mostOpenInputs), m_frames(roomForPictures()) {}

std::shared_ptr<Frames::Reader> Frames::readerOf(const std::string& path, const Reading& reading,
                                                 bool afresh) {
    const std::string key = keyOfInput(path, reading);
    if (afresh)
        m_readers.forgetIf([&](const std::string& known) { return known == key; });
    const auto known = m_readers.find(key);
    return known ? *known : m_readers.keep(key, std::make_shared<Reader>());
}

std::optional<Frame> Frames::readNext(Reader& reader, const Reading& reading, const std::stop_token& stop) {
    const std::int64_t expected = std::exchange(reader.next, -1); // After a failure the place is not known.
    std::optional<Frame> frame = reader.source->read(stop);
    reader.next = frame ? frame->index + 1 : expected;
    if (frame) {
        const auto* table = std::get_if<DataFile>(&frame->content);
        m_frames.keep(keyOfFrame(frame->name, reading,
                                 isImageName(frame->name) ? frame->page.value_or(0) : frame->index),
                      *frame, weightOf(frame->picture()) + (table != nullptr ? table->bytes->size() : 0));
    }
    return frame;
}

Frame Frames::at(const std::string& path, std::int64_t index, const Reading& reading,
                 std::optional<InputKind> kind, const std::stop_token& stop) {
    constexpr std::int64_t mostFramesPassed = 48;
    const std::string key = keyOfFrame(path, reading, index);
    if (const auto known = m_frames.find(key))
        return *known;
    const auto reader = readerOf(path, reading, false);
    const std::scoped_lock lock(reader->mutex);
    if (const auto known = m_frames.find(key))
        return *known;
    if (!reader->source)
        reader->source = openFile(path, reading, kind, stop);
    if (reader->next < 0 || index < reader->next || index > reader->next + mostFramesPassed) {
        reader->next = -1;
        reader->source->seek(index, stop);
    }
    while (const auto frame = readNext(*reader, reading, stop)) {
        if (frame->index == index)
            return *frame;
        if (frame->index > index)
            break;
    }
    throw InputError(fmt::format("{}: there is no frame {}", path, index));
}

void Frames::distrust(const std::string& path) {
    const auto isOfIt = [&](const std::string& key) { return key.starts_with(path); };
    m_readers.forgetIf(isOfIt);
    m_frames.forgetIf(isOfIt);
}

Json Frames::serve(const Request& request) {
    const auto path = unpack<std::string>(request.body, "path");
    const auto reading = unpack<Reading>(request.body, "reading");
    const int count = unpack<int>(request.body, "count");
    const bool withhold = unpack<bool>(request.body, "withhold");
    auto next = unpack<std::int64_t>(request.body, "first");
    expect(next >= 0, "a frame's number is negative");

    const auto reader = readerOf(path, reading, count == 0);
    const std::scoped_lock lock(reader->mutex);
    if (!reader->source)
        reader->source =
            openFile(path, reading, unpack<std::optional<InputKind>>(request.body, "kind"), request.stop);
    const SourceInfo before = reader->source->info();
    const bool ended = before.kind != SourceKind::Video && next >= before.frames;
    if (count > 0 && !ended && reader->next != next) {
        reader->next = -1;
        reader->source->seek(next, request.stop);
        reader->next = next;
    }
    Json frames = Json::array();
    // The frames must still be here when the client asks to have them computed.
    for (std::size_t weight = 0; !ended && std::ssize(frames) < count && weight < roomForPictures() / 4;) {
        try {
            const auto frame = readNext(*reader, reading, request.stop);
            if (!frame || frame->index < next)
                break;
            frames.push_back(outlineOf(*frame, withhold));
            weight += weightOf(frame->picture());
            next = reader->next;
        } catch (const InputError& error) {
            if (before.kind != SourceKind::Folder)
                throw;
            frames.push_back({{"fault", pack(explain(error))}});
            reader->next = ++next;
        }
    }
    Json answer{{"info", pack(reader->source->info())}, {"next", next}};
    answer["frames"] = std::move(frames);
    return answer;
}

} // namespace framerace::worker
