// Three ways to look things up in a shard. Calling a reader asks whether all that it has read so
// far belongs to one state.
#pragma once

#include <assoc/dense/seq_lock.hpp>

namespace assoc::dense {

/// For the holder of the lock.
struct LockedReader {
  bool operator()() const { return true; }
  static bool probes_on() { return true; }
};
inline constexpr LockedReader locked;

/// Takes no lock, and writes nothing.
template <class Platform> class Reader {
public:
  explicit Reader(const SeqLock<Platform> &lock) : lock_(lock), version_(lock.begin_read()) {}

  /// Once false it stays so, although a holder that changes nothing puts the version back.
  [[gnu::always_inline]] bool operator()() {
    if (!valid_ || !lock_.still_at(version_)) [[unlikely]] {
      valid_ = false;
    }
    return valid_;
  }
  /// Asked before each probe after the first, since a table that is changing may have no end.
  [[gnu::always_inline]] bool probes_on() { return (*this)(); }
  /// Whether every answer so far was yes.
  [[nodiscard]] bool is_sure() const { return valid_; }
  [[nodiscard]] auto version() const { return version_; }

protected:
  void give_up() { valid_ = false; }

private:
  const SeqLock<Platform> &lock_;
  typename SeqLock<Platform>::Version version_;
  bool valid_ = true;
};

/// The same, but it gives up rather than probe on. With no loop, a lookup needs few registers.
template <class Platform> class HastyReader : public Reader<Platform> {
public:
  using Reader<Platform>::Reader;

  bool probes_on() {
    this->give_up();
    return false;
  }
};

} // namespace assoc::dense
