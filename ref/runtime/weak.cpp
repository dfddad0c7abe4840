#include "internal.hpp"

#include <assoc/runtime/weak.hpp>

#include <unordered_map>
#include <unordered_set>

namespace assoc::runtime {
namespace {

/// Dealloc takes this lock before it frees, so an object that a slot names under it is not freed.
struct WeakTable {
  std::mutex lock;
  // Both sides are negated: the table keeps neither an object nor a slot's holder from leaking.
  std::unordered_map<std::uintptr_t, std::unordered_set<std::uintptr_t>> slots;
};

std::uintptr_t negated(const void *pointer) { return -reinterpret_cast<std::uintptr_t>(pointer); }
template <class T> T *restored(std::uintptr_t word) { return reinterpret_cast<T *>(-word); }

bool is_alive(std::uintptr_t state) {
  return (state & Object::immortal) != 0 ||
         ((state & Object::dying) == 0 && state >= Object::one_reference);
}

} // namespace

Weak::Weak(Weak &&other) noexcept {
  WeakTable &table = forever<WeakTable>();
  const std::scoped_lock guard(table.lock);
  negated_ = std::exchange(other.negated_, 0);
  if (const auto slots = table.slots.find(negated_); slots != table.slots.end()) {
    auto node = slots->second.extract(negated(&other)); // Reusing it, a move needs no memory.
    node.value() = negated(this);
    slots->second.insert(std::move(node));
  }
}

void Weak::store(Id object) {
  WeakTable &table = forever<WeakTable>();
  const std::scoped_lock guard(table.lock);
  if (has_header(object) && !is_alive(object->state.fetch_or(Object::weakly_referenced))) {
    object = nullptr;
  }
  if (negated(object) == negated_) {
    return;
  }
  if (has_header(object)) {
    table.slots[negated(object)].insert(negated(this));
  }
  if (const auto old = table.slots.find(negated_); old != table.slots.end()) {
    old->second.erase(negated(this));
  }
  negated_ = negated(object);
}

Ref Weak::load() const {
  const std::scoped_lock guard(forever<WeakTable>().lock);
  Id object = restored<Object>(negated_);
  if (has_header(object)) {
    std::uintptr_t state = object->state.load(std::memory_order_relaxed);
    do {
      if (!is_alive(state)) {
        return {};
      }
    } while (!object->state.compare_exchange_weak(state, state + Object::one_reference,
                                                  std::memory_order_relaxed));
  }
  return Ref::adopt(object);
}

void Weak::clear_all_to(Id object) {
  WeakTable &table = forever<WeakTable>();
  const std::scoped_lock guard(table.lock);
  if (const auto node = table.slots.extract(negated(object))) {
    for (const std::uintptr_t slot : node.mapped()) {
      restored<Weak>(slot)->negated_ = 0;
    }
  }
}

} // namespace assoc::runtime
