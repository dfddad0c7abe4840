#include <assoc/runtime/pool.hpp>

#include <vector>

#include <pthread.h>

namespace assoc::runtime {
namespace {

// A plain pointer with a thread-specific destructor, because a dealloc may autorelease after the
// thread's C++ objects are gone.
thread_local std::vector<Id> *pending = nullptr;

void drain_to(std::size_t size) {
  while (pending != nullptr && pending->size() > size) {
    Id object = pending->back();
    pending->pop_back();
    release(object);
  }
}

std::vector<Id> &stack() {
  if (pending == nullptr) {
    static const pthread_key_t key = [] {
      pthread_key_t made{};
      pthread_key_create(&made, [](void *) {
        drain_to(0);
        delete std::exchange(pending, nullptr);
      });
      return made;
    }();
    pending = new std::vector<Id>;
    pthread_setspecific(key, pending);
  }
  return *pending;
}

} // namespace

Id autorelease(Ref object) {
  // A dying object will be gone before the pool is popped, and needs no release.
  if (!has_header(object) || (static_cast<Id>(object)->state.load(std::memory_order_relaxed) &
                              (Object::dying | Object::immortal)) != 0) {
    return object;
  }
  stack().push_back(object);
  return object.detach();
}

AutoreleasePool::AutoreleasePool() : start_(stack().size()) {}
AutoreleasePool::~AutoreleasePool() { drain_to(start_); }

} // namespace assoc::runtime
