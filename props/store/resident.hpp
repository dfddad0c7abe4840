#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

namespace assoc::test {

/// The bytes in those pages of a range that the system says are in memory.
inline std::size_t resident_bytes_in(std::byte *start, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t before = reinterpret_cast<std::uintptr_t>(start) % page;
#ifdef __linux__
  using Flags = unsigned char;
#else
  using Flags = char;
#endif
  std::vector<Flags> pages((before + bytes + page - 1) / page);
  mincore(start - before, before + bytes, pages.data());
  return page * std::ranges::count_if(pages, [](Flags bits) { return (bits & 1) != 0; });
}

} // namespace assoc::test
