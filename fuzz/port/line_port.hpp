// The line protocol: <assoc/port.h> as text. See docs/porting.md.
#pragma once

#include "port.hpp"

#include <assoc/port.h>

#include <memory>
#include <string>
#include <string_view>

namespace assoc::kit {

inline constexpr Vocabulary<Callback, 6> callback_words{{{{Callback::dying, "dying"},
                                                          {Callback::destruct, "destruct"},
                                                          {Callback::copy, "copy"},
                                                          {Callback::notice, "notice"},
                                                          {Callback::freed, "freed"},
                                                          {Callback::listed, "listed"}}}};

class Channel {
public:
  virtual ~Channel() = default;
  virtual void send(std::string_view bytes) = 0;
  /// Waits for at least one byte, and gives how many came. Throws PortFault if none can.
  virtual std::size_t receive(std::span<char> buffer) = 0;
};

/// Shakes hands. This and the port's calls throw PortFault when the other end misbehaves.
std::unique_ptr<Port> open_line_port(std::unique_ptr<Channel> channel);

} // namespace assoc::kit
