#pragma once

#include <assoc/runtime/object.hpp>

#include <cstdint>

namespace assoc::runtime {

/// A zeroing weak reference: nil from its object's last release on.
class Weak {
public:
  Weak() = default;
  explicit Weak(Id object) { store(object); }
  Weak(const Weak &other) : Weak(other.load()) {}
  /// Leaves `other` nil.
  Weak(Weak &&other) noexcept;
  Weak &operator=(const Weak &) = delete;
  ~Weak() { store(nullptr); }

  void store(Id object);
  [[nodiscard]] Ref load() const;

  /// For the runtime, just before it frees an object or a class.
  static void clear_all_to(Id object);

private:
  std::uintptr_t negated_ = 0; // So that a leak checker does not take it for a reference.
};

} // namespace assoc::runtime
