#pragma once

#include <new>
#include <utility>

#include <pthread.h>

namespace assoc::dense {

/// Holds an object's locks across fork, so that the child sees no change half made and no lock held
/// by a thread that it lacks. The shared state needs no constructor or destructor, so guards work
/// during static initialisation and at exit.
class ForkGuard {
public:
  using SetLocked = void (*)(void *subject, bool locked);

  ForkGuard(void *subject, SetLocked set_locked) : subject_(subject), set_locked_(set_locked) {
    pthread_once(&once, [] { pthread_atfork(before_fork, after_fork, after_fork); });
    pthread_mutex_lock(&mutex);
    next_ = std::exchange(first, this);
    pthread_mutex_unlock(&mutex);
  }

  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;

  ~ForkGuard() {
    pthread_mutex_lock(&mutex);
    ForkGuard **link = &first;
    while (*link != this) {
      link = &(*link)->next_;
    }
    *link = next_;
    pthread_mutex_unlock(&mutex);
  }

private:
  static void set_all(bool locked) {
    for (const ForkGuard *guard = first; guard != nullptr; guard = guard->next_) {
      guard->set_locked_(guard->subject_, locked);
    }
  }
  static void before_fork() {
    pthread_mutex_lock(&mutex);
    set_all(true);
  }
  static void after_fork() {
    set_all(false);
    pthread_mutex_unlock(&mutex);
  }

  static inline pthread_once_t once = PTHREAD_ONCE_INIT;
  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static inline ForkGuard *first = nullptr;

  void *subject_;
  SetLocked set_locked_;
  ForkGuard *next_;
};

} // namespace assoc::dense
