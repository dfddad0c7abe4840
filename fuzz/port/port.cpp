#include "port.hpp"

#include "input_error.hpp"

#include <assoc/port.h>
#include <fmt/format.h>

namespace assoc::kit {

Capabilities accept_handshake(std::uint64_t version, std::string_view capabilities) {
  if (version != ASSOC_PORT_VERSION) {
    throw InputError(fmt::format("the port speaks version {} of the protocol, and assoc speaks {}",
                                 version, ASSOC_PORT_VERSION));
  }
  constexpr std::string_view narrow = "32-bit-keys";
  std::string names(capabilities);
  const std::size_t at = names.find(narrow);
  at == std::string::npos ? names.append(" 64-bit-keys") : names.erase(at, narrow.size());
  try {
    return Capabilities::parse(names).without({Capability::library});
  } catch (const std::invalid_argument &error) {
    throw InputError(fmt::format("the port declares an {}", error.what()));
  }
}

} // namespace assoc::kit
