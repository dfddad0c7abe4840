#pragma once

#include <assoc/dense/engine.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/policy_bits.hpp>
#include <assoc/dense/run_to_end.hpp>
#include <assoc/host.hpp>
#include <assoc/key.hpp>
#include <assoc/policy.hpp>

#include <cstddef>

#include <span>
#include <type_traits>
#include <utility>

namespace assoc {

/// Associated objects for a Host's objects, as SPEC.md describes them.
///
/// Threads:   every call but the destructor is thread-safe.
/// Ownership: arguments are borrowed, and the caller keeps them alive during the call. A value that
///            a call gives is borrowed too: from the entry or, under an atomic policy, from the
///            host's autorelease pool. The destructor releases every value that is still held.
/// Errors:    a refusal is a Status. An exception from the host passes through with no lock held,
///            except in the destructor, which discards it.
/// Keys:      only the address counts, and any address will do.
template <Host H, class Platform = dense::NativePlatform> class Store {
public:
  template <class T = void> struct Result {
    Status status;
    T *value;
  };

  /// H may be a reference, to a host that outlives the store.
  explicit Store(H host = {}) : engine_(std::forward<H>(host)) {}

  H &host() { return engine_.host(); }

  /// Gives the key a value or, with null, erases it.
  [[gnu::always_inline]] Status set(void *owner, const void *key, void *value, Policy policy) {
    if (value == nullptr) {
      return set_nil(owner, key, policy);
    }
    // The commonest policy gets a copy of the code that has no tests of the policy left in it.
    return policy == Policy::retain_nonatomic ? set_retained(owner, key, value)
                                              : set_any(owner, key, value, policy);
  }

  /// Null if the key has no value.
  [[gnu::always_inline]] void *get(const void *owner, const void *key) {
    return engine_.get(dense::disguise(owner), dense::disguise(key));
  }

  /// Erases all of an owner's entries but the system ones.
  void remove_all(void *owner) {
    if (may_have_entries(owner)) {
      engine_.remove(dense::disguise(owner));
    }
  }

  /// The host calls this as an owner dies: after its destructors, and before its memory is freed.
  [[gnu::always_inline]] void dealloc(void *owner) {
    if (may_have_entries(owner)) {
      engine_.dealloc(dense::disguise(owner));
    }
  }

  /// Sets only if the key's value is `expected`, which is null for none; else Status::mismatch.
  Status compare_and_set(void *owner, const void *key, const void *expected, void *value,
                         Policy policy) {
    if (const Status status = refusal(owner, value != nullptr, policy); status != Status::ok) {
      return status;
    }
    const auto entry = value == nullptr ? Entry{} : acquire(owner, value, policy);
    return engine_.change_if(dense::disguise(owner), dense::disguise(key), entry,
                             dense::is_system(policy),
                             [&](Entry current) { return current.object() == expected; });
  }

  /// Gets the key's value, first setting it from make() if it has none. Racing callers may each
  /// make one, and all get the same. make() gives null, or a reference that this call releases.
  /// Policy::assign is refused, since nothing would keep the new value alive.
  template <class Make>
  Result<> get_or_create(void *owner, const void *key, Policy policy, Make make) {
    if (const Status status = refusal(owner, true, policy); status != Status::ok) {
      return {status, nullptr};
    }
    if (dense::kind_of(policy) == Kind::assigned) {
      return {Status::unknown_policy, nullptr};
    }
    if (void *value = get(owner, key)) {
      return {Status::ok, value};
    }
    void *made = make();
    return made == nullptr ? Result<>{Status::ok, nullptr}
                           : adopt_if_first(owner, key, made, policy);
  }

  /// Writes the keys that have a value at one instant, system entries aside, in no fixed order.
  /// Gives their number, which may be more than `out` has room for.
  std::size_t keys(const void *owner, std::span<const void *> out) {
    std::size_t count = 0;
    engine_.for_each_entry(dense::disguise(owner), [&](dense::Word key, Entry entry) {
      if (entry.value != 0 && count++ < out.size()) {
        out[count - 1] = dense::undisguise(key);
      }
    });
    return count;
  }

  // The same with a typed Key, which brings its own policy.
  template <class T> Status set(void *owner, const Key<T> &key, std::type_identity_t<T> *value) {
    return set(owner, &key, value, key.policy());
  }
  template <class T> T *get(const void *owner, const Key<T> &key) {
    return static_cast<T *>(get(owner, &key));
  }
  template <class T>
  Status compare_and_set(void *owner, const Key<T> &key, const std::type_identity_t<T> *expected,
                         std::type_identity_t<T> *value) {
    return compare_and_set(owner, &key, expected, value, key.policy());
  }
  template <class T, class Make>
  Result<T> get_or_create(void *owner, const Key<T> &key, Make make) {
    const Result<> result =
        get_or_create(owner, &key, key.policy(), [&]() -> T * { return make(); });
    return {result.status, static_cast<T *>(result.value)};
  }

  /// For diagnostics. An owner with both ordinary and system entries counts twice.
  std::size_t owner_count() { return engine_.owner_count(); }
  /// For diagnostics: memory taken for tables and not yet given back.
  std::size_t resident_bytes() { return engine_.resident_bytes(); }

private:
  using Engine = dense::Engine<H, Platform>;
  using Entry = dense::Entry;
  using Kind = dense::Kind;

  static dense::Word word(const void *pointer) { return reinterpret_cast<dense::Word>(pointer); }

  [[gnu::noinline]] Status set_nil(void *owner, const void *key, Policy policy) {
    const Status status = refusal(owner, false, policy);
    return status == Status::ok ? engine_.erase(dense::disguise(owner), dense::disguise(key))
                                : status;
  }
  [[gnu::noinline]] Status set_retained(void *owner, const void *key, void *value) {
    return set_value(owner, key, value, Policy::retain_nonatomic);
  }
  [[gnu::noinline]] Status set_any(void *owner, const void *key, void *value, Policy policy) {
    return set_value(owner, key, value, policy);
  }

  [[gnu::always_inline]] Status set_value(void *owner, const void *key, void *value,
                                          Policy policy) {
    if (const Status status = refusal(owner, true, policy); status != Status::ok) [[unlikely]] {
      return status;
    }
    const Entry entry = acquire(owner, value, policy);
    if (dense::is_system(policy)) [[unlikely]] {
      return engine_.change_if(dense::disguise(owner), dense::disguise(key), entry, true,
                               Engine::always);
    }
    return engine_.put(dense::disguise(owner), dense::disguise(key), entry);
  }

  [[gnu::always_inline]] Status refusal(void *owner, bool has_value, Policy policy) {
    if (owner == nullptr) [[unlikely]] {
      return has_value ? Status::nil_owner : Status::ok;
    }
    if (!dense::is_known(policy)) [[unlikely]] {
      return Status::unknown_policy;
    }
    if constexpr (ForbiddingHost<H>) {
      if (host().forbids(owner)) [[unlikely]] {
        return Status::forbidden;
      }
    }
    return Status::ok;
  }

  [[gnu::always_inline]] Entry acquire([[maybe_unused]] void *owner, void *value, Policy policy) {
    // Before the entry shows, or a remove that follows a get of it could see no mark.
    if constexpr (MarkingHost<H>) {
      host().mark(owner);
    }
    const Kind kind = dense::kind_of(policy);
    if (dense::copies(policy)) {
      void *copy = host().copy(value);
      return {word(copy), copy != nullptr ? kind : Kind::assigned};
    }
    if (kind != Kind::assigned) {
      host().retain(value);
    }
    return {word(value), kind};
  }

  bool may_have_entries([[maybe_unused]] void *owner) {
    if constexpr (MarkingHost<H>) {
      return owner != nullptr && host().is_marked(owner);
    }
    return true;
  }

  Result<> adopt_if_first(void *owner, const void *key, void *made, Policy policy) {
    Entry winner;
    Status status = Status::ok;
    const auto compete = [&] {
      const Entry own = acquire(owner, made, policy);
      status = engine_.change_if(dense::disguise(owner), dense::disguise(key), own,
                                 dense::is_system(policy), [&](Entry current) {
                                   winner = current.value != 0 ? current : own;
                                   if (winner.kind == Kind::atomic) {
                                     host().retain(winner.object());
                                   }
                                   return current.value == 0;
                                 });
    };
    const auto lend = [&] {
      if (winner.kind == Kind::atomic) {
        host().autorelease(winner.object());
      }
    };
    dense::run_each(compete, lend, [&] { host().release(made); });
    return status == Status::out_of_memory ? Result<>{status, nullptr}
                                           : Result<>{Status::ok, winner.object()};
  }

  Engine engine_;
};

} // namespace assoc
