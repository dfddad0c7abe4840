#include "resident.hpp"

#include <assoc/dense/heap.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <random>
#include <thread>

#ifdef __linux__
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#endif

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
    ASSERT_EQ(reinterpret_cast<Word>(block) % 64, 0U);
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
  heap.trim();
  EXPECT_EQ(heap.resident_bytes(), 0U);
}

const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

TEST(System, DiscardsWholePagesAndNoMore) { // MEMORY-1
  std::byte *memory = System::map(3 * page, page);
  std::memset(memory, 1, 3 * page);
  System::discard(memory + 1, (2 * page) - 2);
  EXPECT_EQ(std::count(memory, memory + (3 * page), std::byte{1}), 3 * page);
  System::discard(memory + 1, (3 * page) - 2);
  EXPECT_EQ(std::count(memory, memory + (3 * page), std::byte{1}), 2 * page);
  EXPECT_EQ(std::count(memory + page, memory + (2 * page), std::byte{0}), page);
  System::unmap(memory, 3 * page);
}

#ifdef __linux__
TEST(System, DiscardsLockedPagesIfItCanAndKeepsErrno) { // MEMORY-1
  std::byte *memory = System::map(2 * page, page);
  std::memset(memory, 1, 2 * page);
  mlock(memory, 2 * page);
  madvise(memory + page, page, 24); // MADV_DONTNEED_LOCKED, which an emulator may ignore.
  const bool can = memory[page] == std::byte{0};
  errno = EDOM;
  System::discard(memory, page);
  System::heavy_fence();
  EXPECT_EQ(System::map(SIZE_MAX - (16 * page) + 1, page), nullptr);
  EXPECT_EQ(errno, EDOM);
  EXPECT_TRUE(!can || memory[0] == std::byte{0});
  System::unmap(memory, 2 * page);
}

/// Makes membarrier fail on this thread alone. False where there is no seccomp, as under qemu.
bool refuse_membarrier() {
  std::array<sock_filter, 4> steps{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_membarrier},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST(System, SleepsInPlaceOfAFenceThatTheKernelRefuses) { // THREAD-2
  std::thread([] {
    if (!refuse_membarrier()) {
      GTEST_SKIP() << "This system has no seccomp.";
    }
    const auto start = std::chrono::steady_clock::now();
    errno = EDOM;
    for (int round = 0; round < 20; ++round) {
      System::heavy_fence();
    }
    EXPECT_EQ(errno, EDOM);
    EXPECT_GE(std::chrono::steady_clock::now() - start, 20 * std::chrono::microseconds(50));
  }).join();
}
#endif

TEST(Heap, FreedMemoryLeavesTheProcessButStaysReadable) { // MEMORY-1
  Heap<NativePlatform> heap;
  constexpr std::size_t bytes = 5 << 20;
  std::byte *block = heap.allocate(bytes);
  std::memset(block, 1, bytes);
  EXPECT_GE(test::resident_bytes_in(block, bytes), bytes);
  heap.free(block, bytes);
  EXPECT_EQ(heap.resident_bytes(), 0U);
  EXPECT_LT(test::resident_bytes_in(block, bytes), bytes / 20);
  EXPECT_EQ(NativePlatform::load(reinterpret_cast<Word &>(block[bytes / 2])), 0U);
  EXPECT_EQ(heap.allocate(bytes), block);
}

#ifdef ASSOC_ADDRESS_SANITIZER
TEST(Heap, FreedMemoryIsPoisoned) {
  Heap<NativePlatform> heap;
  for (const std::size_t bytes : {200, 20'000}) {
    std::byte *block = heap.allocate(bytes);
    EXPECT_EQ(__asan_region_is_poisoned(block, bytes), nullptr);
    heap.free(block, bytes);
    EXPECT_TRUE(__asan_address_is_poisoned(block + bytes - 1));
  }
}
#endif

} // namespace
} // namespace assoc::dense
