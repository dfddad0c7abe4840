// A get must retain a value before a racing set releases it, and yet `retain` must not run under a
// lock. So the get pins the value while it retains. A thread that would release a pinned value
// gives its reference to the pin, to be released once the pin is out. Neither waits for the other.
#pragma once

#include <cstdint>

namespace assoc::dense {

struct Pin {
  void *value = nullptr;
  Pin *next = nullptr;
  std::uint32_t references = 0;
  std::uint32_t is_in = 0;
};

/// The pins of one shard. The first is part of the shard, and is taken out with no lock. While that
/// one is in use, further pins live on their threads' stacks, and are linked behind it.
///
/// A get takes the first pin out and then looks for references, while a set gives it a reference
/// and then looks whether it is out. A fence on each side ensures that at least one sees the other,
/// and then calls `collect`. Gets are common and this meeting is rare, so the set's fence is the
/// dear one.
template <class Platform> class Pins {
public:
  /// With no lock. False means that every get which saw an entry that has since gone has retained.
  [[nodiscard, gnu::always_inline]] bool may_have(const void *value) const {
    return Platform::load(first_.next) != nullptr ||
           (Platform::load(first_.is_in) != 0 && Platform::load(first_.value) == value);
  }

  /// Gives the first pin if that is free, and else `spare`. REQUIRES: the lock.
  [[gnu::always_inline]] Pin &put_in(void *value, Pin &spare) {
    if ((Platform::load(first_.is_in) | first_.references) == 0) [[likely]] {
      Platform::store(first_.value, value);
      Platform::store(first_.is_in, 1);
      return first_;
    }
    spare = {value, first_.next, 0, 1};
    Platform::store(first_.next, &spare);
    return spare;
  }

  /// With no lock. Whether the caller must go on to `collect`.
  [[gnu::always_inline]] bool take_out(Pin &pin) {
    Platform::store(pin.is_in, 0);
    Platform::light_fence();
    return &pin != &first_ || Platform::load(pin.references) != 0;
  }

  /// Null if the value is not pinned, and the reference is then still the caller's. Otherwise the
  /// caller unlocks, and calls `may_have_been_missed`. REQUIRES: the lock.
  Pin *give_reference(const void *value) {
    for (Pin *pin = &first_; pin != nullptr; pin = pin->next) {
      if (Platform::load(pin->is_in) != 0 && pin->value == value) {
        Platform::store(pin->references, pin->references + 1);
        return pin;
      }
    }
    return nullptr;
  }

  /// With no lock. Whether the caller must go on to `collect`. A linked pin's get always does so.
  bool may_have_been_missed(const Pin *pin) const {
    if (pin != &first_) {
      return false;
    }
    Platform::heavy_fence();
    return Platform::load(first_.is_in) == 0;
  }

  /// Gives the value and the references that the caller is to release. REQUIRES: the lock.
  Pin collect(Pin &pin) {
    if (Platform::load(pin.is_in) != 0) {
      return {}; // Someone else has collected, and the pin is in use again.
    }
    const Pin collected{pin.value, nullptr, pin.references};
    Platform::store(pin.references, 0);
    for (Pin *before = &first_; before != nullptr; before = before->next) {
      if (before->next == &pin) {
        Platform::store(before->next, pin.next);
      }
    }
    return collected;
  }

  /// For a forked child, which lacks the threads that the pins belong to.
  void clear() { first_ = {}; }

private:
  Pin first_;
};

} // namespace assoc::dense
