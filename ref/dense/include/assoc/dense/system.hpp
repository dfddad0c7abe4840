// All that differs between operating systems and sanitizers. No call here changes errno, and none
// is a cancellation point.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <ctime>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#endif

#ifdef __SANITIZE_ADDRESS__
#define ASSOC_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ASSOC_ADDRESS_SANITIZER
#endif
#endif
#ifdef ASSOC_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

#ifdef __ELF__
// Null unless the program runs under LeakSanitizer, which does not otherwise search mapped memory.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-redundant-declaration)
extern "C" [[gnu::weak]] void __lsan_register_root_region(const void *, std::size_t);
extern "C" [[gnu::weak]] void __lsan_unregister_root_region(const void *, std::size_t);
// NOLINTEND(bugprone-reserved-identifier, readability-redundant-declaration)
#endif

namespace assoc::dense {

using Word = std::uintptr_t;

/// Puts off the thread's cancellation for a scope.
class NoCancellation {
public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_); }
  NoCancellation(const NoCancellation &) = delete;
  NoCancellation &operator=(const NoCancellation &) = delete;
  ~NoCancellation() { pthread_setcancelstate(state_, &state_); }

private:
  int state_ = 0;
};

struct System {
  /// pthread_t is an integer on some systems and a pointer on others.
  static Word thread_number() { return __builtin_bit_cast(Word, pthread_self()); }

  static void sleep_briefly() {
    const KeepErrno keep;
    const NoCancellation no_cancellation;
    const timespec time{0, 50'000};
    nanosleep(&time, nullptr);
  }

  // A light fence on one thread and a heavy one on another act as two full fences.
#ifdef __linux__
  static void light_fence() { std::atomic_signal_fence(std::memory_order_seq_cst); }
  static void heavy_fence() {
    const KeepErrno keep;
    constexpr int private_expedited = 8; // MEMBARRIER_CMD_*, which not every C library defines.
    constexpr int register_private_expedited = 16;
    syscall(SYS_membarrier, register_private_expedited, 0, 0); // After the first, this is quick.
    // If the kernel refuses, other processors' stores still arrive in far less than a sleep.
    if (syscall(SYS_membarrier, private_expedited, 0, 0) != 0) {
      sleep_briefly();
    }
  }
#else
  static void light_fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }
  static void heavy_fence() { light_fence(); }
#endif

  /// Zeroed memory, or null. `alignment` is a power of two.
  static std::byte *map(std::size_t bytes, std::size_t alignment) {
    const KeepErrno keep;
    bytes += -bytes & (page_size() - 1);
    const std::size_t extra = alignment > page_size() ? alignment : 0;
    void *mapped = mmap(nullptr, bytes + extra, PROT_READ | PROT_WRITE, anonymous, -1, 0);
    if (mapped == MAP_FAILED) {
      return nullptr;
    }
    const std::size_t skipped = -reinterpret_cast<Word>(mapped) & (alignment - 1);
    std::byte *start = static_cast<std::byte *>(mapped) + skipped;
    munmap(mapped, skipped); // Either length may be zero, and that call then does nothing.
    munmap(start + bytes, extra - skipped);
    return start;
  }

  static void unmap(std::byte *start, std::size_t bytes) {
    set_poisoned(start, bytes, false);
    munmap(start, bytes);
  }

  /// Gives the whole pages of a range back to the system. They stay readable.
  static void discard(std::byte *start, std::size_t bytes) {
    const KeepErrno keep;
    const std::size_t skipped = -reinterpret_cast<Word>(start) & (page_size() - 1);
    if (bytes < skipped + page_size()) {
      return;
    }
    start += skipped;
    bytes = (bytes - skipped) & ~(page_size() - 1);
#ifdef __linux__
    constexpr int even_if_locked = 24; // MADV_DONTNEED_LOCKED, which older headers lack.
    // Not covered: the failure, which needs the right to lock memory.
    if (madvise(start, bytes, MADV_DONTNEED) != 0) {
      madvise(start, bytes, even_if_locked);
    }
#else
    // Elsewhere MADV_DONTNEED is only a hint, so fresh pages take the place of the old ones.
    static_cast<void>(mmap(start, bytes, PROT_READ | PROT_WRITE, anonymous | MAP_FIXED, -1, 0));
#endif
  }

  /// Large pages spare lookups in a large store most of their address translation.
  static void use_large_pages([[maybe_unused]] void *start, [[maybe_unused]] std::size_t bytes,
                              [[maybe_unused]] bool wanted) {
#ifdef MADV_HUGEPAGE
    const KeepErrno keep;
    madvise(start, bytes, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
  }

  /// Whether a leak checker is to count what this memory points to as reachable.
  static void set_leak_root([[maybe_unused]] void *start, [[maybe_unused]] std::size_t bytes,
                            [[maybe_unused]] bool is_root) {
#ifdef __ELF__
    auto *tell = is_root ? __lsan_register_root_region : __lsan_unregister_root_region;
    // Not covered: the call, which only a program under LeakSanitizer makes.
    if (tell != nullptr) {
      tell(start, bytes);
    }
#endif
  }

  /// AddressSanitizer reports any use of poisoned memory, except by Platform::load.
  static void set_poisoned([[maybe_unused]] void *start, [[maybe_unused]] std::size_t bytes,
                           [[maybe_unused]] bool poisoned) {
#ifdef ASSOC_ADDRESS_SANITIZER
    (poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start, bytes);
#endif
  }

private:
  static constexpr int anonymous = MAP_PRIVATE | MAP_ANON;

  struct KeepErrno {
    int saved = errno;
    ~KeepErrno() { errno = saved; }
  };

  static std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }
};

} // namespace assoc::dense
