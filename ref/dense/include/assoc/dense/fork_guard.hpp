#pragma once

#include <assoc/dense/platform.hpp>
#include <assoc/dense/seq_lock.hpp>

#include <cstdint>
#include <utility>

#include <pthread.h>

namespace assoc::dense {

enum class ForkStage : std::uint8_t { before, in_parent, in_child };

/// Lets a store freeze its locks across fork, so that the child sees no change half made and no
/// lock held by a thread that it lacks. The shared state needs no constructor or destructor, so
/// guards work during static initialisation and at exit.
class ForkGuard {
public:
  using Handler = void (*)(void *subject, ForkStage stage);

  ForkGuard(void *subject, Handler handler) : subject_(subject), handler_(handler) {
    install();
    const Lock::Guard guard(lock);
    next_ = std::exchange(first, this);
  }

  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;

  ~ForkGuard() {
    const Lock::Guard guard(lock);
    ForkGuard **link = &first;
    while (*link != this) {
      link = &(*link)->next_;
    }
    *link = next_;
  }

private:
  using Lock = SeqLock<NativePlatform>;

  static bool install() noexcept {
    return pthread_once(&once, [] {
             pthread_atfork(
                 before_fork, [] { after_fork(ForkStage::in_parent); },
                 [] { after_fork(ForkStage::in_child); });
           }) == 0;
  }

  static void tell_all(ForkStage stage) {
    for (const ForkGuard *guard = first; guard != nullptr; guard = guard->next_) {
      guard->handler_(guard->subject_, stage);
    }
  }
  static void before_fork() {
    lock.freeze();
    NativePlatform::store(forking_thread, NativePlatform::thread_number());
    tell_all(ForkStage::before);
  }
  static void after_fork(ForkStage stage) {
    tell_all(stage);
    NativePlatform::store(forking_thread, 0);
    lock.thaw();
  }

  static inline pthread_once_t once = PTHREAD_ONCE_INIT;
  static inline constinit Lock lock;
  static inline ForkGuard *first = nullptr;
  /// The handlers that are installed first freeze last. Installing ours as the program loads lets
  /// the host's take its own locks first, from threads that may be in the middle of a set.
  static inline const bool installed_at_load = install();

  void *subject_;
  Handler handler_;
  ForkGuard *next_;
};

} // namespace assoc::dense
