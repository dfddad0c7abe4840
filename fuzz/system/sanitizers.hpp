// A sanitizer may be built into this program, or loaded for the sake of a port.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace assoc::kit {

bool is_sanitized();
std::optional<std::size_t> sanitizer_heap_in_use();
/// Has LeakSanitizer, if it is there, look for leaks and print them.
bool sanitizer_finds_leaks();

/// Tell ThreadSanitizer of an ordering that our own atomics give, since it may not see those.
void sanitizer_release(void *token);
void sanitizer_acquire(void *token);

/// A sanitizer's runtime must be loaded before anything else. If the library needs one, this starts
/// the program again with it, and does not return. Throws std::runtime_error if none is installed.
void restart_with_sanitizer_of(const std::string &library, char **arguments);

} // namespace assoc::kit
