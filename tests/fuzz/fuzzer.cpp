// libFuzzer's entry points. FRAMERACE_FUZZ names the reader; see tools/fuzz.sh.

#include "tests/fuzz/readers.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <random>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t maxSize);

namespace {

/// k-NN holds rows in full, so a high index that is still allowed only takes long.
bool isMerelyWide(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        long number = 0;
        const std::size_t end = std::from_chars(&text[at], text.end(), number).ptr - text.data();
        if (number > 500 && number <= 1 << 24 &&
            (text.substr(end).starts_with(':') || text.substr(0, at).ends_with("dimensions=")))
            return true;
        at = std::max(at, end);
    }
    return false;
}

/// The word or number at a place, or else the next one.
std::string_view wordAt(std::string_view text, std::size_t place) {
    const auto inWord = [](unsigned char c) { return std::isalnum(c) || c == '.' || c == '_' || c == '-'; };
    const char* first = std::find_if(text.begin() + place, text.end(), inWord);
    while (first != text.begin() && inWord(first[-1]))
        --first;
    return {first, std::find_if_not(first, text.end(), inWord)};
}

/// Changes a word, or drops or repeats an item, in a way that mostly leaves the syntax whole.
std::string withOneEdit(std::string_view text, std::minstd_rand& random) {
    constexpr std::array extremes{"0",
                                  "1",
                                  "-1",
                                  "2",
                                  "3",
                                  "0.5",
                                  "-0",
                                  "255",
                                  "1024",
                                  "1e-45",
                                  "3e38",
                                  "-3e38",
                                  "1e308",
                                  "-1e308",
                                  "5e-324",
                                  "null",
                                  "true",
                                  "",
                                  "\"\"",
                                  "2147483647",
                                  "-2147483648",
                                  "4294967296",
                                  "18446744073709551615"};
    std::string edited(text);
    const std::size_t place = random() % text.size();
    if (random() % 3 > 0) {
        const std::string_view word = wordAt(text, place);
        return edited.replace(word.data() - text.data(), word.size(),
                              random() % 2 == 0 ? extremes.at(random() % extremes.size())
                                                : wordAt(text, random() % text.size()));
    }
    // An item runs up to the next place that looks like its start.
    const std::size_t start = std::min(text.find_first_of("\n,{< ", place), text.size());
    const std::string_view item =
        text.substr(start, text.find(text.substr(start, 1 + random() % 4), start + 1) - start);
    return random() % 2 == 0 ? edited.erase(start, item.size()) : edited.insert(start, item);
}

} // namespace

/// Nearly every change of single bytes ends at the syntax, so most changes here are of words.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t maxSize,
                                               unsigned seed) {
    std::minstd_rand random(seed);
    if (size == 0 || random() % 3 == 0)
        return LLVMFuzzerMutate(data, size, maxSize);
    auto* text = reinterpret_cast<char*>(data);
    return withOneEdit({text, size}, random).copy(text, maxSize);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const char* const reader = std::getenv("FRAMERACE_FUZZ");
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    const std::string name = reader != nullptr ? reader : "";
    if (name == "sparse" || name == "model" || !isMerelyWide(bytes))
        framerace::test::feedReader(name, bytes);
    return 0;
}
