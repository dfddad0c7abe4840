#pragma once

#include <assoc/dense/platform.hpp>

#include <cstdint>

namespace assoc::dense {

/// What a place holds. Only an owner's record can have the last two.
enum class Kind : std::uint8_t {
  none,
  assigned, // A value, possibly null, and no reference to it.
  held,     // A value and a reference, which get lends.
  atomic,   // A value and a reference; get adds another.
  list,     // A KeyList.
  table,    // The whereabouts of a KeyTable.
};

struct Entry {
  Word value = 0;
  Kind kind = Kind::none;

  [[nodiscard]] bool exists() const { return kind != Kind::none; }
  [[nodiscard]] bool holds_reference() const { return kind >= Kind::held; }
  [[nodiscard]] void *object() const { return reinterpret_cast<void *>(value); }
};

/// Where an entry is kept, or nowhere.
template <class Platform> struct Cell {
  Word *value = nullptr;
  std::uint8_t *kind = nullptr;

  explicit operator bool() const { return value != nullptr; }
  [[nodiscard]] Entry read() const { return {Platform::load(*value), Kind{Platform::load(*kind)}}; }

  void write(Entry entry) const {
    Platform::store(*value, entry.value);
    Platform::store(*kind, static_cast<std::uint8_t>(entry.kind));
  }

  /// For memory that is about to be freed, where a stale pointer would hide a leak from a checker.
  void forget() const { Platform::store(*value, 0); }
};

} // namespace assoc::dense
