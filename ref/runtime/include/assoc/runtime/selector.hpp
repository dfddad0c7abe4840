#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace assoc::runtime {

struct SelectorData {
  std::string name;
  std::size_t number; // From 0, in order of first use.
};

/// Equal names give one pointer, so a selector compares by address and can serve as a key.
using Selector = const SelectorData *;

Selector selector(std::string_view name);

} // namespace assoc::runtime
