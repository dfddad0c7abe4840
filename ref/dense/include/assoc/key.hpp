#pragma once

#include <assoc/policy.hpp>

namespace assoc {

/// A key that fixes its value's type and policy. Its address is the key, so define it once:
///
///     inline constexpr assoc::Key<Label> label_key{assoc::Policy::retain};
template <class T> class Key {
public:
  constexpr explicit Key(Policy policy) : policy_(policy), self_(this) {}
  Key(const Key &) = delete;
  Key &operator=(const Key &) = delete;

  [[nodiscard]] constexpr Policy policy() const { return policy_; }

private:
  Policy policy_;
  [[maybe_unused]] const Key *self_; // So that no linker merges two keys with equal contents.
};

} // namespace assoc
