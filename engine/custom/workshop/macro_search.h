#pragma once

// Finds the fastest values of an algorithm's tuning macros.

#include "engine/custom/manifest.h"
#include "engine/custom/workshop/trial.h"

namespace framerace::custom {

struct Combination {
    std::vector<std::string> values; ///< One for each macro of the search.
    Trial trial;
};

struct MacroSearch {
    static constexpr std::size_t mostCombinations = 1024;

    Job job;                   ///< It names the back end.
    std::vector<Macro> macros; ///< Numbers are in rising order here.
    /// The first macro changes fastest, so they fill a table row by row.
    std::vector<Combination> combinations;
    std::size_t current = 0; ///< The index of the one that the job has.
    int compiled = 0;

    /// Null until one has a time.
    const Combination* best() const;
    Job jobFor(const Combination& combination) const;
    /// Such as "BLOCK 16, ROWS 2".
    std::string describe(const Combination& combination) const;
};

/// The macros that the file of the job's back end uses.
std::vector<Macro> macrosOf(const Job& job);

/// Lists the combinations. Throws InputError if there are none or too many.
MacroSearch planSearch(const Job& job);

/// Compiles all combinations side by side, and then checks and times one after the other, so that no compiler
/// disturbs a time. `progressed` is called after each step, on one thread at a time. Throws Cancelled, or
/// what the reference throws.
MacroSearch runSearch(MacroSearch search, const Input& input,
                      const std::function<void(const MacroSearch&)>& progressed, const std::stop_token& stop);

/// The manifest's text with these values moved to the front of their macros' lists, which makes them the
/// defaults. The rest of the text stays as it is. Throws InputError.
std::string withDefaults(const std::string& manifest, const std::map<std::string, std::string>& values);

} // namespace framerace::custom
