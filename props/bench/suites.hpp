#pragma once

#include <cstddef>
#include <vector>

namespace bench {

/// Each case is timed this many times, and summarize.py picks the figure.
inline constexpr int repetitions = 5;

void add_cycles(const std::vector<std::size_t> &owner_counts);
void add_memory();
void add_worst_cases();
void add_operations(const std::vector<std::size_t> &owner_counts);
void finish_operations();
void add_checker();
void add_objects();

} // namespace bench
