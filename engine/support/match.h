#pragma once

#include <utility>
#include <variant>

namespace framerace {

template <typename... Cases>
struct Overloads : Cases... {
    using Cases::operator()...;
};

/// Calls the case that takes the variant's value. It does not compile unless every alternative has a case.
template <typename Variant, typename... Cases>
decltype(auto) match(Variant&& variant, Cases... cases) {
    return std::visit(Overloads<Cases...>{std::move(cases)...}, std::forward<Variant>(variant));
}

} // namespace framerace
