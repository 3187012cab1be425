#pragma once

// Small helpers for lists, numbers and words.

#include "engine/support/text.h"

#include <algorithm>

namespace framerace::bench {

template <typename T>
bool contains(const std::vector<T>& list, const T& item) {
    return std::find(list.begin(), list.end(), item) != list.end();
}

template <typename T>
void addOnce(std::vector<T>& list, const T& item) {
    if (!contains(list, item))
        list.push_back(item);
}

std::string trimmed(const std::string& text);
/// Control characters become spaces, and bytes that are not UTF-8 the replacement character.
std::string oneLine(const std::string& text);
/// Joins the parts that are not empty.
std::string phrase(const std::vector<std::string>& parts, const std::string& separator);

/// The finite number that the whole text spells, in any locale.
std::optional<double> finiteNumber(const std::string& text);

/// Rounded to `digits` significant digits, but never within the whole part; "" if it is not finite.
std::string formatNumber(double value, int digits = 3);
/// The same without zeros at the end of the fraction.
std::string formatShort(double value, int digits = 3);
/// Such as "24×" or "1.05×".
std::string formatFactor(double factor);
/// Such as "70 %" for 0.7.
std::string formatShare(double share);

/// An abbreviation such as "GPU" keeps its capital.
std::string lowerCaseStart(std::string text);
std::string upperCaseStart(std::string text);

} // namespace framerace::bench
