#pragma once

// Names for contents. They guard against accidents, not against forgery: both sides belong to one user.

#include "kernels/core/image.h"

#include <memory>
#include <stop_token>
#include <string>

struct XXH3_state_s;

namespace framerace::worker {

class Digest {
public:
    Digest();
    void add(std::string_view bytes);
    /// 32 hexadecimal digits.
    std::string text() const;

private:
    std::shared_ptr<XXH3_state_s> m_state;
};

std::string digestOf(std::string_view bytes);
/// Of the pixels and the shape of a picture in the host's memory.
std::string digestOf(const Image& image);
/// Throws InputError and Cancelled.
std::string digestOfFile(const std::string& path, const std::stop_token& stop = {});
bool isDigest(std::string_view text);

/// A text that changes whenever the file does, and is quick to get. Empty unless it is a regular file.
std::string stampOfFile(const std::string& path);

/// The file of the program `framerace` that this process is, or that it is installed beside.
std::string programFile();
/// The digest of that file. A client works only with a worker of the same build.
const std::string& buildId();

} // namespace framerace::worker
