#pragma once

// What a client and a worker send each other: MessagePack, followed by its large binary values.

#include "engine/support/json.h"

namespace framerace::worker {

/// The other side has sent something that this program never would.
class ProtocolError : public UnavailableError {
public:
    explicit ProtocolError(const std::string& fault)
        : UnavailableError("the other side of the link sent something wrong: " + fault) {}
};

inline constexpr std::size_t maxPacketBytes = (std::size_t{1} << 32) - 1;

/// Binary values are compressed if `compress` is set and it pays. Throws UnavailableError if it is too large.
std::string encodePacket(Json packet, bool compress);

/// Throws ProtocolError, also if the binary values would take more than `mostBytes`.
Json decodePacket(std::string_view bytes, std::size_t mostBytes = maxPacketBytes);

} // namespace framerace::worker
