#pragma once

// A search's results in words and tables.

#include "engine/bench/documents.h"
#include "engine/tune/results.h"

namespace framerace::tune {

/// A value of an axis for a reader: a file without its folder, and a number with few digits.
std::string valueLabel(const Results& results, const std::string& name, const std::string& value);

/// Such as "cost 8". A file stands alone.
std::string describeValue(const Results& results, const std::string& name, const std::string& value);
/// Such as "cost 8, gamma 0.5".
std::string describeSetting(const Results& results, const Setting& setting);
/// Such as "F1 94.4 % (17 of 18 found, 1 false alarm)".
std::string describeScore(const Results& results, const Score& score);
/// Such as "12.3 ms a picture".
std::string describeTime(const Results& results, double ms);
/// Enough to tell one mistake from two.
int decimalsOfPercent(const Results& results);
/// Such as "94.4 %".
std::string percent(const Results& results, double share);

/// Such as "Cascade detector on faces".
std::string titleOf(const Results& results);
/// Names the best setting and its score, in whole sentences.
std::string verdictOf(const Results& results);
/// Why the verdict should be read with care, in whole sentences.
std::vector<std::string> warningsOf(const Results& results);
/// What was searched, how and where.
std::string captionOf(const Results& results);

/// A row for each point, in the order of Results::ranking().
bench::Table tableOf(const Results& results);
/// A row for each class, at one point of a classifier.
bench::Table classTableOf(const Results& results, const Point& point);

/// The verdict, the notes and the tables, for Markdown, LaTeX or HTML.
bench::Document documentOf(const Results& results);
/// The same for LaTeX. The caption has the verdict, and a detector's table leaves out the counts to fit a
/// page.
bench::Document paperOf(const Results& results);
/// A row for each setting, with the values of its axes and the numbers of its line of JSON.
std::string toCsv(const Results& results);

} // namespace framerace::tune
