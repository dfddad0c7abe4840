#pragma once

#include "call.hpp"
#include "capability.hpp"
#include "transcript.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>

namespace assoc::kit {

/// Hears a port's callbacks, and may call the port again from inside them.
class Listener {
public:
  virtual ~Listener() = default;
  /// The result matters only for Callback::copy.
  virtual Id report(Callback callback, std::uint64_t subject) = 0;
};

/// An implementation under test.
class Port {
public:
  virtual ~Port() = default;
  [[nodiscard]] virtual Capabilities capabilities() const = 0;
  virtual Reply call(const Call &call) = 0;
  void listen(Listener &listener) { listener_ = &listener; }

  Id report(Callback callback, std::uint64_t subject) {
    return listener_->report(callback, subject);
  }

private:
  Listener *listener_ = nullptr;
};

/// A port broke the protocol.
class PortFault : public std::runtime_error {
public:
  PortFault(Stop kind, const std::string &detail) : std::runtime_error(detail), stop(kind) {}
  Stop stop;
};

/// Checks a handshake. Throws InputError on another version or an unknown capability.
Capabilities accept_handshake(std::uint64_t version, std::string_view capabilities);

} // namespace assoc::kit
