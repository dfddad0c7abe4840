#pragma once

#include <concepts>

namespace assoc {

/// The object system that a Store serves. No function is ever given null.
///
/// Each function runs with no lock held, so it may take locks of its own, call the store, or throw.
template <class H>
concept Host = requires(H &host, void *object) {
  host.retain(object);
  host.release(object);
};

/// Optional: autorelease pools. Without them the atomic policies are refused, and threads use
/// get_retained.
template <class H>
concept PoolingHost = requires(H &host, void *object) { host.autorelease(object); };

/// Optional: `copy` gives a reference that the caller owns, or null. Without it the copy policies
/// are refused.
template <class H>
concept CopyingHost = requires(H &host, void *object) {
  { host.copy(object) } -> std::convertible_to<void *>;
};

/// Optional: for a host that learns only at run time whether those two work.
template <class H>
concept PartialHost = requires(H &host) {
  { host.can_autorelease() } -> std::convertible_to<bool>;
  { host.can_copy() } -> std::convertible_to<bool>;
};

/// Optional: a has-associations flag on each owner, which spares unmarked owners a lookup.
/// `mark` runs before each set stores a value. The flag is atomic; relaxed order is enough.
/// A host that tests the flag itself may leave out `is_marked`.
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
