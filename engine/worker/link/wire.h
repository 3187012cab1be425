#pragma once

// Values as they stand in a packet. unpack() checks every type and length, and throws ProtocolError.

#include "engine/worker/link/packet.h"
#include "kernels/core/matrix.h"

#include <cstring>
#include <variant>

namespace framerace::worker {

/// Has `static Json pack(const T&)` and `static T unpack(const Json&)`.
template <typename T>
struct Wire;

template <typename T>
Json pack(const T& value) {
    return Wire<T>::pack(value);
}

template <typename T>
T unpack(const Json& json) {
    return Wire<T>::unpack(json);
}

inline void expect(bool holds, const char* fault) {
    if (!holds)
        throw ProtocolError(fault);
}

/// The value of a key that an object must have.
inline const Json& partOf(const Json& object, const std::string& key) {
    const auto found = object.find(key);
    if (found == object.end())
        throw ProtocolError('"' + key + "\" is missing");
    return *found;
}

template <typename T>
T unpack(const Json& object, const std::string& key) {
    return unpack<T>(partOf(object, key));
}

inline const Json& listOf(const Json& json, std::optional<std::size_t> items = {}) {
    expect(json.is_array() && json.size() == items.value_or(json.size()), "a list has the wrong length");
    return json;
}
const Json& listOf(Json&& json, std::optional<std::size_t> items = {}) = delete;

template <typename T>
Json packBytes(std::span<const T> values) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    return Json::binary({bytes, bytes + values.size_bytes()});
}

inline const Json::binary_t& bytesIn(const Json& json) {
    expect(json.is_binary(), "bytes are missing");
    return json.get_binary();
}

template <typename T>
requires std::is_arithmetic_v<T> || std::is_same_v<T, std::string>
struct Wire<T> {
    static Json pack(const T& value) { return value; }
    static T unpack(const Json& json) {
        expect(fits<T>(json), "a value has the wrong type");
        return json.get<T>();
    }
};

/// For an enumeration that is numbered from 0 to `last`.
template <auto last>
struct WireEnum {
    using T = decltype(last);
    static Json pack(T value) { return static_cast<int>(value); }
    static T unpack(const Json& json) {
        const int number = worker::unpack<int>(json);
        expect(number >= 0 && number <= static_cast<int>(last), "a choice is out of range");
        return static_cast<T>(number);
    }
};

/// For a struct, as the list of these members.
template <typename T, auto... members>
struct WireMembers {
    static Json pack(const T& value) {
        Json list = Json::array();
        (list.push_back(worker::pack(value.*members)), ...);
        return list;
    }
    static T unpack(const Json& json) {
        T value{};
        auto item = listOf(json, sizeof...(members)).begin();
        ((value.*members = worker::unpack<std::remove_cvref_t<decltype(value.*members)>>(*item++)), ...);
        return value;
    }
};

template <typename T>
struct Wire<std::optional<T>> {
    static Json pack(const std::optional<T>& value) { return value ? worker::pack(*value) : Json(); }
    static std::optional<T> unpack(const Json& json) {
        return json.is_null() ? std::nullopt : std::optional(worker::unpack<T>(json));
    }
};

template <typename T>
struct Wire<std::vector<T>> {
    static Json pack(const std::vector<T>& values) {
        if constexpr (std::is_arithmetic_v<T>) {
            return packBytes(std::span(values));
        } else {
            Json list = Json::array();
            for (const T& value : values)
                list.push_back(worker::pack(value));
            return list;
        }
    }
    static std::vector<T> unpack(const Json& json) {
        std::vector<T> values;
        if constexpr (std::is_arithmetic_v<T>) {
            const Json::binary_t& bytes = bytesIn(json);
            expect(bytes.size() % sizeof(T) == 0, "a list of numbers is cut off");
            values.resize(bytes.size() / sizeof(T));
            std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(values.data()));
        } else {
            for (const Json& item : listOf(json))
                values.push_back(worker::unpack<T>(item));
        }
        return values;
    }
};

template <>
struct Wire<std::monostate> : WireMembers<std::monostate> {};

template <typename... Ts>
struct Wire<std::variant<Ts...>> {
    using Variant = std::variant<Ts...>;
    static Json pack(const Variant& value) {
        Json list = Json::array({value.index()});
        list.push_back(std::visit([](const auto& held) { return worker::pack(held); }, value));
        return list;
    }
    static Variant unpack(const Json& json) {
        static constexpr std::array readers{
            +[](const Json& held) { return Variant(worker::unpack<Ts>(held)); }...};
        const auto index = worker::unpack<std::size_t>(listOf(json, 2)[0]);
        expect(index < readers.size(), "a value is of an unknown kind");
        return readers[index](json[1]);
    }
};

template <typename T>
struct Wire<Matrix<T>> {
    static Json pack(const Matrix<T>& matrix) {
        Json list = Json::array({matrix.rows(), matrix.columns()});
        list.push_back(packBytes(matrix.view().values()));
        return list;
    }
    static Matrix<T> unpack(const Json& json) {
        const int rows = worker::unpack<int>(listOf(json, 3)[0]);
        const int columns = worker::unpack<int>(json[1]);
        const Json::binary_t& bytes = bytesIn(json[2]);
        expect(rows >= 0 && columns >= 0 && bytes.size() % sizeof(T) == 0 &&
                   std::cmp_equal(bytes.size() / sizeof(T), std::int64_t{rows} * columns),
               "a table has the wrong length");
        Matrix<T> matrix(rows, columns);
        std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(matrix.data()));
        return matrix;
    }
};

} // namespace framerace::worker
