#pragma once

#include <atomic>
#include <cstdint>

namespace assoc::dense {

/// A lock whose word is also a version: odd while held, and two higher after each change.
/// Readers take no lock. They read, and then ask whether the version still stands.
template <class Platform> class SeqLock {
public:
  using Version = std::uint64_t;

  /// Holds the lock for a scope.
  class Guard {
  public:
    explicit Guard(SeqLock &lock) : Guard(lock, lock.lock()) {}
    /// Adopts a lock that try_lock took.
    Guard(SeqLock &lock, Version locked_at) : lock_(lock), next_(locked_at + 2) {}
    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;
    ~Guard() { lock_.unlock(next_); }

    /// Promises that the holder writes nothing, so that reads under way stay valid.
    void keep_version() { next_ -= 2; }

  private:
    SeqLock &lock_;
    Version next_;
  };

  /// While the lock is held this gives the version before, which then fails to stand.
  [[nodiscard]] Version begin_read() const {
    return Platform::template load<std::memory_order_acquire>(word_) & ~Version{1};
  }

  /// Whether all that was read since begin_read belongs to one state.
  [[nodiscard]] bool still_at(Version version) const {
    Platform::template fence<std::memory_order_acquire>();
    return Platform::load(word_) == version;
  }

  bool try_lock(Version version) {
    if (!Platform::template compare_exchange<std::memory_order_acquire>(word_, version,
                                                                        version + 1)) {
      return false;
    }
    // A reader that sees any write after this fence also sees that the version moved.
    Platform::template fence<std::memory_order_release>();
    return true;
  }

  Version lock() {
    const Version version = Platform::load(word_) & ~Version{1};
    return try_lock(version) ? version : wait_and_lock();
  }

  /// Unlocks for a holder that did not keep the version that lock gave. Gives the new one.
  Version unlock() {
    const Version next = Platform::load(word_) + 1;
    unlock(next);
    return next;
  }

private:
  void unlock(Version next) { Platform::template store<std::memory_order_release>(word_, next); }

  [[gnu::noinline, gnu::cold]] Version wait_and_lock() {
    for (unsigned attempt = 0;; ++attempt) {
      Platform::back_off(attempt);
      const Version version = Platform::load(word_);
      if (version % 2 == 0 && try_lock(version)) {
        return version;
      }
    }
  }

  alignas(sizeof(Version)) Version word_ = 0;
};

} // namespace assoc::dense
