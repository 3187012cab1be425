#pragma once

#include "engine/worker/server/recent.h"
#include "engine/worker/server/server.h"

namespace framerace::worker {

/// Decodes the files that lie on the worker's machine. Requests for the frames of a video come a little out
/// of order, so the latest ones are kept.
class Frames {
public:
    Frames();

    /// Throws InputError if the file has no such frame.
    Frame at(const std::string& path, std::int64_t index, const Reading& reading,
             std::optional<InputKind> kind, const std::stop_token& stop);

    /// Drops what was read of a file that is still growing, since it may have been read too early.
    void distrust(const std::string& path);

    /// Answers the requests of client/remote_frames.cpp.
    Json serve(const Request& request);

private:
    struct Reader {
        std::mutex mutex;
        std::unique_ptr<Source> source;
        std::int64_t next = 0;
    };

    std::shared_ptr<Reader> readerOf(const std::string& path, const Reading& reading, bool afresh);
    std::optional<Frame> readNext(Reader& reader, const Reading& reading, const std::stop_token& stop);

    Recent<std::string, std::shared_ptr<Reader>> m_readers;
    Recent<std::string, Frame> m_frames;
};

/// What a picture weighs in a Recent. Small ones count for more, so that there are never very many.
std::size_t weightOf(const Image& picture);
/// How much of that a worker keeps in each.
std::size_t roomForPictures();

} // namespace framerace::worker
