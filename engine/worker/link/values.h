#pragma once

// The program's own types in a packet.

#include "engine/media/source.h"
#include "engine/model/host.h"
#include "engine/run/runner.h"
#include "engine/worker/link/wire.h"

namespace framerace::worker {

template <>
struct Wire<Size> : WireMembers<Size, &Size::width, &Size::height> {};
template <>
struct Wire<Box> : WireMembers<Box, &Box::x, &Box::y, &Box::width, &Box::height> {};
template <>
struct Wire<Timing> : WireEnum<Timing::Audited> {};
template <>
struct Wire<BackendKind> : WireEnum<BackendKind::OpenCl> {};
template <>
struct Wire<InputKind> : WireEnum<InputKind::Table> {};
template <>
struct Wire<Decoder> : WireEnum<Decoder::Gpu> {};
template <>
struct Wire<SourceKind> : WireEnum<SourceKind::Video> {};
template <>
struct Wire<Turn> : WireMembers<Turn, &Turn::warmUps, &Turn::runs> {};
template <>
struct Wire<Resources>
    : WireMembers<Resources, &Resources::threads, &Resources::gpus, &Resources::openClDevice> {};
template <>
struct Wire<SampleRange> : WireMembers<SampleRange, &SampleRange::low, &SampleRange::high> {};
template <>
struct Wire<Reading> : WireMembers<Reading, &Reading::recursive, &Reading::range, &Reading::decoder> {};
template <>
struct Wire<CompressedFrame> : WireMembers<CompressedFrame, &CompressedFrame::format, &CompressedFrame::size,
                                           &CompressedFrame::bytes> {};

/// The members are in values.cpp, and also check that the parts of a value fit each other.
template <typename T>
struct WireChecked {
    static Json pack(const T& value);
    static T unpack(const Json& json);
};

template <>
struct Wire<Image> : WireChecked<Image> {};
template <>
struct Wire<Message> : WireChecked<Message> {};
template <>
struct Wire<Output> : WireChecked<Output> {};
template <>
struct Wire<PhaseTimes> : WireChecked<PhaseTimes> {};
template <>
struct Wire<Problem> : WireChecked<Problem> {};
template <>
struct Wire<Devices> : WireChecked<Devices> {};
template <>
struct Wire<opencl::Platform> : WireChecked<opencl::Platform> {};
template <>
struct Wire<SourceInfo> : WireChecked<SourceInfo> {};

/// Throws ProtocolError unless the output can be an answer to that input.
void requireAnswerTo(const Input& input, const Algorithm& algorithm, const Output& output);

/// An exception, so that the other side can throw one of the same kind.
Json packError(const std::exception& error);
/// `reword` is given the message first.
[[noreturn]] void throwPacked(const Json& error, const std::function<Message(Message)>& reword);

/// The link is broken, or the worker has died.
class LinkLost : public UnavailableError {
public:
    using UnavailableError::UnavailableError;
};

} // namespace framerace::worker
