#include "port.hpp"

#include "input_error.hpp"

#include <assoc/port.h>
#include <fmt/format.h>

namespace assoc {

Capabilities accept_handshake(std::uint64_t version, std::string_view capabilities) {
  if (version != ASSOC_PORT_VERSION) {
    throw InputError(fmt::format("the port speaks version {} of the protocol, and assoc speaks {}",
                                 version, ASSOC_PORT_VERSION));
  }
  try {
    return Capabilities::parse(capabilities);
  } catch (const std::invalid_argument &error) {
    throw InputError(fmt::format("the port declares an {}", error.what()));
  }
}

} // namespace assoc
