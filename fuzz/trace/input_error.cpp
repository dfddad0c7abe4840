#include "input_error.hpp"

#include <fmt/format.h>

namespace assoc::kit {

InputError::InputError(std::string_view file, std::uint32_t line, std::string_view problem)
    : std::runtime_error(fmt::format("{}:{}: error: {}", file, line, problem)) {}

} // namespace assoc::kit
