#pragma once

#include <concepts>

namespace assoc {

/// The object system that a Store serves. No function is ever given null.
///
/// `copy` returns a reference that the caller owns, or null. `retain` may run under a lock, so it
/// must not call the store or throw. Everything else runs with no lock held, and may do either.
template <class H>
concept Host = requires(H &host, void *object) {
  host.retain(object);
  host.release(object);
  host.autorelease(object);
  { host.copy(object) } -> std::convertible_to<void *>;
};

/// Optional: a has-associations flag on each owner, which spares unmarked owners a lookup.
/// `mark` runs before each set stores a value. The flag is atomic; relaxed order is enough.
template <class H>
concept MarkingHost = requires(H &host, void *owner) {
  host.mark(owner);
  { host.is_marked(owner) } -> std::convertible_to<bool>;
};

/// Optional: `notice` runs after an owner with no entries gains one.
template <class H>
concept NoticingHost = requires(H &host, void *owner) { host.notice(owner); };

/// Optional: sets are refused on owners for which `forbids` is true.
template <class H>
concept ForbiddingHost = requires(H &host, void *owner) {
  { host.forbids(owner) } -> std::convertible_to<bool>;
};

} // namespace assoc
