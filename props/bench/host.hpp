// The objects and host callbacks that every contender is timed on.
#pragma once

#include <assoc/assoc.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace bench {

struct Object {
  void *isa = nullptr;
  long references = 1;
  void *datalist = nullptr; // GLib keeps its list in the object.
};

/// 48 bytes apart, because LLVM's hash is many times slower on keys 8 apart.
struct KeySlot {
  std::uint32_t quark;
  std::array<char, 44> padding;
};

/// Autorelease releases at once, so that a pool's cost is in nobody's figure.
assoc_host host_callbacks(bool atomic_counts);

} // namespace bench
