#pragma once

#include <assoc/dense/engine.hpp>
#include <assoc/dense/platform.hpp>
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
///            host's autorelease pool. Only get_retained gives a reference of its own. The
///            destructor releases every value that is still held.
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
    return engine_.template get<false>(dense::disguise_owner(owner), dense::disguise_key(key));
  }

  /// A new reference to the value, which the caller releases. It is safe against racing sets under
  /// every policy that holds a reference. Null if the key has no value, or only an assigned one.
  [[nodiscard, gnu::always_inline]] void *get_retained(const void *owner, const void *key) {
    return engine_.template get<true>(dense::disguise_owner(owner), dense::disguise_key(key));
  }

  /// Erases all of an owner's entries but the system ones.
  void remove_all(void *owner) {
    if (may_have_entries(owner)) {
      engine_.remove(dense::disguise_owner(owner));
    }
  }

  /// The host calls this as an owner dies: after its destructors, and before its memory is freed.
  /// Gives whether any value was released, and so whether any of the host's code may have run.
  [[gnu::always_inline]] bool dealloc(void *owner) {
    return may_have_entries(owner) && engine_.dealloc(dense::disguise_owner(owner));
  }

  /// Sets only if the key's value is `expected`, which is null for none; else Status::mismatch.
  Status compare_and_set(void *owner, const void *key, const void *expected, void *value,
                         Policy policy) {
    if (const Status status = refusal(owner, value != nullptr, policy); status != Status::ok) {
      return status;
    }
    const auto entry = value == nullptr ? Entry{} : acquire(owner, value, policy);
    return engine_.compare_and_set(dense::disguise_owner(owner), dense::disguise_key(key),
                                   word(expected), value == nullptr ? nullptr : &entry,
                                   dense::is_system(policy));
  }

  /// Gets the key's value, first setting it from make() if it has none. Racing callers may each
  /// make one, and all get the same. make() gives null, or a reference that this call releases.
  /// Policy::assign is refused, since nothing would keep the new value alive.
  template <class Make>
  Result<> get_or_create(void *owner, const void *key, Policy policy, Make make) {
    if (const Status status = refusal(owner, true, policy); status != Status::ok) {
      return {status, nullptr};
    }
    if ((dense::mode_of(policy) & dense::holds_bit) == 0) {
      return {Status::unknown_policy, nullptr};
    }
    if (void *value = get(owner, key)) {
      return {Status::ok, value};
    }
    void *made = make();
    Result<> result{Status::ok, nullptr};
    const auto compete = [&] {
      result.status = engine_.put_if_absent(dense::disguise_owner(owner), dense::disguise_key(key),
                                            acquire(owner, made, policy), dense::is_system(policy),
                                            result.value);
    };
    if (made != nullptr) {
      dense::run_each(compete, [&] { host().release(made); });
    }
    return result;
  }

  /// Writes the keys that have a value at one instant, system entries aside, in no fixed order.
  /// Gives their number, which may be more than `out` has room for.
  std::size_t keys(const void *owner, std::span<const void *> out) {
    std::size_t count = 0;
    engine_.for_each_cell(dense::disguise_owner(owner), [&](auto cell) {
      if (cell.read().value != 0 && count++ < out.size()) {
        out[count - 1] = dense::undisguise_key(cell.key());
      }
    });
    return count;
  }

  /// Calls visit(key, value, policy) for each of the owner's entries that has a value, system ones
  /// included, in no fixed order. It makes no host call, and the values are lent. `visit` runs on a
  /// copy with no lock held, so it may use the store. The copy needs memory only past 64 entries.
  template <class Visit> Status visit(const void *owner, Visit visit) {
    return engine_.visit_owner(dense::disguise_owner(owner), [&](const auto &item) {
      visit(dense::undisguise_key(item.key), item.value, item.policy);
    });
  }

  /// The same for the whole store, with visit(owner, key, value, policy). A collector may call it
  /// while other threads are stopped inside the store. If they run, each owner is seen at one
  /// instant.
  template <class Visit> Status visit_all(Visit visit) {
    return engine_.visit_all([&](const auto &item) {
      visit(dense::undisguise_owner(item.owner), dense::undisguise_key(item.key), item.value,
            item.policy);
    });
  }

  /// Gives back the memory that is kept for a store that is filled and drained again and again.
  void trim() { engine_.trim(); }

  // The same with a typed Key, which brings its own policy.
  template <class T> Status set(void *owner, const Key<T> &key, std::type_identity_t<T> *value) {
    return set(owner, &key, value, key.policy());
  }
  template <class T> T *get(const void *owner, const Key<T> &key) {
    return static_cast<T *>(get(owner, &key));
  }
  template <class T> [[nodiscard]] T *get_retained(const void *owner, const Key<T> &key) {
    return static_cast<T *>(get_retained(owner, &key));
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

  static dense::Word word(const void *pointer) { return reinterpret_cast<dense::Word>(pointer); }

  [[gnu::noinline]] Status set_nil(void *owner, const void *key, Policy policy) {
    const Status status = refusal(owner, false, policy);
    return status == Status::ok
               ? engine_.erase(dense::disguise_owner(owner), dense::disguise_key(key))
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
      return engine_.put_system(dense::disguise_owner(owner), dense::disguise_key(key), entry);
    }
    return engine_.put(dense::disguise_owner(owner), dense::disguise_key(key), entry);
  }

  [[gnu::always_inline]] Status refusal(void *owner, bool has_value, Policy policy) {
    if (owner == nullptr) [[unlikely]] {
      return has_value ? Status::nil_owner : Status::ok;
    }
    if (!dense::is_known(policy) || (has_value && !host_supports(dense::mode_of(policy))))
        [[unlikely]] {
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
    if constexpr (requires(H &marking) { marking.mark(owner); }) {
      host().mark(owner);
    }
    const dense::Mode mode = dense::mode_of(policy);
    if constexpr (CopyingHost<H>) {
      if ((mode & dense::copies_bit) != 0) {
        return {word(host().copy(value)), mode};
      }
    }
    if ((mode & dense::holds_bit) != 0) {
      host().retain(value);
    }
    return {word(value), mode};
  }

  [[gnu::always_inline]] bool host_supports(dense::Mode mode) {
    bool pools = PoolingHost<H>;
    bool copies = CopyingHost<H>;
    if constexpr (PartialHost<H>) {
      pools = host().can_autorelease();
      copies = host().can_copy();
    }
    return (pools || (mode & dense::atomic_bit) == 0) &&
           (copies || (mode & dense::copies_bit) == 0);
  }

  bool may_have_entries([[maybe_unused]] void *owner) {
    if constexpr (MarkingHost<H>) {
      return owner != nullptr && host().is_marked(owner);
    }
    return true;
  }

  Engine engine_;
};

} // namespace assoc
