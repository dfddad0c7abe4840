// The designs that the store is measured against. They live in a shared library of their own, so
// that a call to one costs what a call to libassoc does.
#pragma once

#include "host.hpp"

#include <memory>

namespace bench {

enum class Design : std::uint8_t {
  objc4,   // One lock over two levels of llvm::DenseMap.
  glib,    // GLib's datalist.
  striped, // 64 locks, each over a boost::unordered_flat_map of small sorted vectors.
  floor,   // No store at all: only the calls, and the host's callbacks.
};

template <Design Which> class Peer {
public:
  explicit Peer(const assoc_host &host);
  Peer(const Peer &) = delete;
  Peer &operator=(const Peer &) = delete;
  ~Peer();

  void set(Object *owner, const KeySlot *key, Object *value, assoc_policy policy);
  void *get(Object *owner, const KeySlot *key);
  /// GLib has no policies, so its caller must know which get it wants.
  void *get_atomic(Object *owner, const KeySlot *key);
  void dealloc(Object *owner);

private:
  struct State;
  assoc_host host_;
  std::unique_ptr<State> state_;
};

} // namespace bench
