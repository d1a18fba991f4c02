#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "reprise/study/study.h"

namespace reprise::store {

/// Values laid end to end as they are in memory, for the journal and for messages.
using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

inline void append(Bytes& bytes, ByteView more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

template <typename T>
requires std::is_trivially_copyable_v<T>
void pack(Bytes& bytes, const T& value) { append(bytes, std::as_bytes(std::span(&value, 1))); }

/// A string or a vector, after its length.
template <typename List>
void pack_list(Bytes& bytes, const List& list) {
  pack<std::uint64_t>(bytes, list.size());
  append(bytes, std::as_bytes(std::span(list)));
}

/// Packs each of some fields: a plain value, a list of those, or a list of lists.
template <typename... Fields>
void pack_all(Bytes& bytes, const Fields&... fields) {
  const auto pack_one = [&]<typename T>(const T& field) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      pack(bytes, field);
    } else if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      pack_list(bytes, field);
    } else {
      pack<std::uint64_t>(bytes, field.size());
      for (const auto& element : field) pack_all(bytes, element);
    }
  };
  (pack_one(fields), ...);
}

template <typename List>
List list_from(ByteView bytes) {
  List list;
  list.resize(bytes.size() / sizeof(typename List::value_type));
  if (!bytes.empty()) std::memcpy(list.data(), bytes.data(), bytes.size());
  return list;
}

/// Takes back what was packed, in the same order.
class Unpacker {
 public:
  explicit Unpacker(ByteView bytes) : rest_(bytes) {}

  ByteView rest() const { return rest_; }

  ByteView bytes(std::size_t count) {
    if (count > rest_.size()) throw std::runtime_error("a record ends too soon");
    const ByteView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <typename T>
  T value() {
    T taken;
    std::memcpy(&taken, bytes(sizeof(T)).data(), sizeof(T));
    return taken;
  }

  template <typename List>
  List list() {
    return list_from<List>(bytes(value<std::uint64_t>() * sizeof(typename List::value_type)));
  }

  /// The reverse of `pack_all`.
  template <typename... Fields>
  void fill(Fields&... fields) {
    (fill_one(fields), ...);
  }

 private:
  template <typename T>
  void fill_one(T& field) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      field = value<T>();
    } else if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      field = list<T>();
    } else {
      field.resize(value<std::uint64_t>());
      for (auto& element : field) fill_one(element);
    }
  }

  ByteView rest_;
};

void pack_source(Bytes& bytes, const study::Source& source);
study::Source unpack_source(Unpacker& from);

}  // namespace reprise::store
