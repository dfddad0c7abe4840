#pragma once

#include "runtime.hpp"

#include <unordered_map>

namespace objc_port {

/// Numbered `__weak` variables, used as ARC would use them. Each stays at one address until this
/// is destroyed. Threads may store to and load from those that are already in use.
class WeakSlots {
public:
  explicit WeakSlots(const Runtime &runtime) : runtime_(runtime) {}
  WeakSlots(const WeakSlots &) = delete;
  WeakSlots &operator=(const WeakSlots &) = delete;
  ~WeakSlots() {
    for (auto &[number, slot] : slots_) {
      destroy(slot);
    }
  }

  void store(std::uint64_t number, Id object) {
    Slot &slot = slots_[number];
    slot.in_use ? runtime_.objc_storeWeak(&slot.variable, object)
                : runtime_.objc_initWeak(begin_use(slot), object);
  }

  [[nodiscard]] Id load_retained(std::uint64_t number) {
    const auto found = slots_.find(number);
    return found == slots_.end() ? nullptr
                                 : runtime_.objc_loadWeakRetained(&found->second.variable);
  }

  void copy(std::uint64_t to, std::uint64_t from) {
    runtime_.objc_copyWeak(begin_use(slots_[to]), &slots_[from].variable);
  }

  void move(std::uint64_t to, std::uint64_t from) {
    runtime_.objc_moveWeak(begin_use(slots_[to]), &slots_[from].variable);
    destroy(from);
  }

  void destroy(std::uint64_t number) { destroy(slots_[number]); }

private:
  struct Slot {
    Id variable = nullptr;
    bool in_use = false;
  };

  static Id *begin_use(Slot &slot) {
    slot.in_use = true;
    return &slot.variable;
  }

  void destroy(Slot &slot) const {
    runtime_.objc_destroyWeak(&slot.variable);
    slot = {}; // A runtime may leave anything in a destroyed variable.
  }

  const Runtime &runtime_;
  std::unordered_map<std::uint64_t, Slot> slots_;
};

} // namespace objc_port
