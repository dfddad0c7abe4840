// A child records plain addresses, and its parent puts names to them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace assoc::kit {

/// A program or shared library, as one process has it loaded.
struct Module {
  std::uintptr_t base;
  std::uintptr_t start;
  std::uintptr_t end;
  std::array<char, 400> path; // Empty for the program.
};

/// Gives how many it found room for.
std::size_t list_modules(std::span<Module> modules);

/// From a signal handler: the interrupted code and its callers. Gives how many.
std::size_t record_stack(std::span<std::uintptr_t> addresses);

/// Each function at the address, innermost first, with file and line if addr2line can tell them.
std::vector<std::string> describe_code(std::span<const Module> modules, std::uintptr_t address);

/// Whether the address is in the C library, or in no module at all.
bool is_the_systems(std::span<const Module> modules, std::uintptr_t address);

/// A line for each frame. Our own frames are left out, unless the port is built in.
std::string describe_stack(std::span<const Module> modules, std::span<const std::uintptr_t> stack);

} // namespace assoc::kit
