// The line protocol: <assoc/port.h> as text. See docs/porting.md.
#pragma once

#include "port.hpp"

#include <assoc/port.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>

namespace assoc {

struct Request {
  /// Object, value, other, key and policy.
  static constexpr std::string_view all_fields = "ovekp";

  std::string_view word;
  std::string_view fields;
};

/// By Op.
inline constexpr std::array<Request, ASSOC_OP_LIST + 1> requests{{
    {"reset", ""},    {"new", "ove"},      {"retain", "o"},    {"release", "o"}, {"set", "okvp"},
    {"get", "ok"},    {"remove", "o"},     {"push", ""},       {"pop", ""},      {"tagged", "o"},
    {"class", "ovp"}, {"metaclass", "ov"}, {"reclass", "ov"},  {"dispose", "o"}, {"weak", "ko"},
    {"load", "k"},    {"cas", "okevp"},    {"create", "okvp"}, {"list", "o"},
}};

inline constexpr std::array<std::string_view, ASSOC_EVENT_LISTED + 1> callback_words{
    "dying", "destruct", "copy", "notice", "freed", "listed"};

class Channel {
public:
  virtual ~Channel() = default;
  virtual void send(std::string_view bytes) = 0;
  /// Waits for at least one byte, and gives how many came. Throws PortFault if none can.
  virtual std::size_t receive(std::span<char> buffer) = 0;
};

/// Shakes hands. This and the port's calls throw PortFault when the other end misbehaves.
std::unique_ptr<Port> open_line_port(std::unique_ptr<Channel> channel);

} // namespace assoc
