#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace assoc::kit {

/// A fault in what the user supplied. The message names the place.
class InputError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
  InputError(std::string_view file, std::uint32_t line, std::string_view problem);
};

} // namespace assoc::kit
