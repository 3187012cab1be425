// A packet is the length of its MessagePack in 4 bytes, the MessagePack, and the attachments. The library
// reads binary values a byte at a time, so in the MessagePack each is replaced by an Attachment.

#include "engine/worker/link/packet.h"

#include "kernels/core/memory.h"

#include <zstd.h>

#include <cstring>

namespace framerace::worker {

namespace {

struct Attachment {
    std::uint32_t plainBytes = 0;
    std::uint32_t storedBytes = 0; ///< Fewer if it is compressed.
};

void forEachBinary(Json& json, const std::function<void(Json::binary_t&)>& visit) {
    if (json.is_binary())
        visit(json.get_binary());
    else if (json.is_structured())
        for (Json& inner : json)
            forEachBinary(inner, visit);
}

void requireSendable(std::size_t bytes) {
    if (bytes > maxPacketBytes)
        throw UnavailableError("this is more than the 4 GiB that can be sent to or from a worker at once");
}

Attachment attach(std::string& attachments, const Json::binary_t& bytes, bool compress) {
    constexpr std::size_t fewestToCompress = 256;
    requireSendable(bytes.size());
    const auto plain = static_cast<std::uint32_t>(bytes.size());
    const std::size_t start = attachments.size();
    if (compress && plain >= fewestToCompress) {
        attachments.resize(start + plain - 1);
        const std::size_t stored = ZSTD_compress(&attachments[start], plain - 1, bytes.data(), plain, 1);
        const bool shrank = ZSTD_isError(stored) == 0;
        attachments.resize(start + (shrank ? stored : 0));
        if (shrank)
            return {plain, static_cast<std::uint32_t>(stored)};
    }
    attachments.append(reinterpret_cast<const char*>(bytes.data()), plain);
    return {plain, plain};
}

/// Refuses what would exhaust the stack, and objects whose keys would take quadratic time to look up.
class ShapeCheck final : public Json::json_sax_t {
public:
    bool start_object(std::size_t keys) override { return ++m_depth <= mostDepth && keys <= mostKeys; }
    bool start_array(std::size_t /*items*/) override { return ++m_depth <= mostDepth; }
    bool end_object() override { return --m_depth >= 0; }
    bool end_array() override { return --m_depth >= 0; }
    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool key(string_t& /*value*/) override { return true; }
    bool binary(binary_t& value) override { return value.size() == sizeof(Attachment); }
    bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                     const Json::exception& /*error*/) override {
        return false;
    }

private:
    static constexpr int mostDepth = 32;
    static constexpr std::size_t mostKeys = 1024;
    int m_depth = 0;
};

} // namespace

std::string encodePacket(Json packet, bool compress) {
    std::string attachments;
    forEachBinary(packet, [&](Json::binary_t& bytes) {
        const Attachment attachment = attach(attachments, bytes, compress);
        bytes.resize(sizeof attachment);
        std::memcpy(bytes.data(), &attachment, sizeof attachment);
    });
    std::string head(sizeof(std::uint32_t), '\0');
    Json::to_msgpack(packet, head);
    requireSendable(head.size() + attachments.size());
    const auto length = static_cast<std::uint32_t>(head.size() - sizeof(std::uint32_t));
    std::memcpy(head.data(), &length, sizeof length);
    return std::move(attachments.insert(0, head));
}

Json decodePacket(std::string_view bytes, std::size_t mostBytes) {
    const auto take = [&](std::size_t count) {
        if (count > bytes.size())
            throw ProtocolError("a packet is cut off");
        return std::exchange(bytes, bytes.substr(count)).substr(0, count);
    };
    std::uint32_t length = 0;
    std::memcpy(&length, take(sizeof length).data(), sizeof length);
    const std::string_view head = take(length);
    if (ShapeCheck check; !Json::sax_parse(head, &check, Json::input_format_t::msgpack))
        throw ProtocolError("a packet is not well formed");

    Json packet = Json::from_msgpack(head);
    forEachBinary(packet, [&](Json::binary_t& value) {
        Attachment attachment;
        std::memcpy(static_cast<void*>(&attachment), value.data(), sizeof attachment);
        const std::string_view stored = take(attachment.storedBytes);
        const std::size_t plain = attachment.plainBytes;
        if (plain > mostBytes)
            throw ProtocolError("a packet is too large");
        mostBytes -= plain;
        if (stored.size() == plain)
            return value.assign(stored.begin(), stored.end());
        if (ZSTD_getFrameContentSize(stored.data(), stored.size()) != plain)
            throw ProtocolError("a compressed value has another length than it claims");
        withMemory(plain, "what a worker's link has brought", [&] { value.resize(plain); });
        if (ZSTD_decompress(value.data(), plain, stored.data(), stored.size()) != plain)
            throw ProtocolError("a compressed value is damaged");
    });
    if (!bytes.empty() || !packet.is_object())
        throw ProtocolError("a packet is not well formed");
    return packet;
}

} // namespace framerace::worker
