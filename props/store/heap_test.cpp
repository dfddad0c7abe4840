#include <assoc/dense/heap.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): ASan's own hook.
extern "C" const char *__asan_default_options() { return "allocator_may_return_null=1"; }

namespace assoc::dense {
namespace {

TEST(Heap, BlocksNeverOverlapAndAllComeBack) {
  Heap<NativePlatform> heap;
  std::minstd_rand random(1);
  std::map<std::byte *, std::size_t> blocks;
  const auto free_one = [&] {
    const auto block =
        std::next(blocks.begin(), static_cast<std::ptrdiff_t>(random() % blocks.size()));
    EXPECT_EQ(block->first[block->second - 1], std::byte{0xab});
    heap.free(block->first, block->second);
    blocks.erase(block);
  };
  for (int round = 0; round < 6000; ++round) {
    if (blocks.size() > 600 || (!blocks.empty() && random() % 3 == 0)) {
      free_one();
      continue;
    }
    const std::size_t bytes =
        16 + (random() % (std::size_t{1} << (round % 100 == 0 ? 23 : 7 + (random() % 12))));
    std::byte *block = heap.allocate(bytes);
    const auto after = blocks.lower_bound(block);
    ASSERT_TRUE(after == blocks.end() || block + bytes <= after->first);
    ASSERT_TRUE(after == blocks.begin() ||
                std::prev(after)->first + std::prev(after)->second <= block);
    block[bytes - 1] = std::byte{0xab};
    blocks[block] = bytes;
  }
  while (!blocks.empty()) {
    free_one();
  }
  EXPECT_LT(heap.resident_bytes(), 400'000U);
}

TEST(Platform, DiscardsOnlyWholePages) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto *memory = static_cast<std::byte *>(NativePlatform::allocate(2 * page, page));
  std::memset(memory, 1, 2 * page);
  NativePlatform::discard(memory + 1, (2 * page) - 2);
  EXPECT_EQ(std::count(memory, memory + (2 * page), std::byte{1}), 2 * page);
  NativePlatform::deallocate(memory);
}

TEST(Platform, GivesNullWhenTheSystemRefuses) {
  EXPECT_EQ(NativePlatform::allocate(SIZE_MAX - page_bytes, page_bytes), nullptr);
}

TEST(Heap, FreedMemoryStaysReadable) {
  Heap<NativePlatform> heap;
  constexpr std::size_t bytes = 5 << 20;
  std::byte *block = heap.allocate(bytes);
  std::memset(block, 1, bytes);
  heap.free(block, bytes);
  EXPECT_EQ(heap.resident_bytes(), 0U);
  EXPECT_LE(block[bytes / 2], std::byte{1});
  EXPECT_EQ(heap.allocate(bytes), block);
}

} // namespace
} // namespace assoc::dense
