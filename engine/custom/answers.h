#pragma once

// What a user's code leaves in its output buffer, and how two such answers are compared.

#include "engine/custom/manifest.h"
#include "engine/model/output.h"

namespace framerace::custom {

/// The bytes of the answer for an input of that size.
std::size_t answerBytes(const Manifest& manifest, Size input);

/// A copy of the bytes. A mask is a Picture here, since its values are still those that the code wrote.
Output rawAnswer(const Manifest& manifest, Size input, const std::uint8_t* bytes);
/// The raw answer as the algorithm gives it.
Output finishedAnswer(const Manifest& manifest, const Output& raw);

/// What a buffer is filled with before a call. For floats, that is a NaN. Whole numbers have no value that is
/// never right, so theirs takes turns, and what is not written differs from one call to the next.
std::uint8_t poisonFor(const Manifest& manifest, int call);

/// A flaw that one raw answer shows by itself, or "".
std::string flawOf(const Output& raw);
/// A flaw that two raw answers for the same input show, or "".
std::string flawOf(const Manifest& manifest, const Output& first, const Output& later);

/// The agreement rule. NaN agrees with nothing.
Agreement compareWithin(double tolerance, const Output& expected, const Output& given);
/// The words for Algorithm::tolerance.
std::optional<std::string> describeTolerance(const Manifest& manifest);

} // namespace framerace::custom
