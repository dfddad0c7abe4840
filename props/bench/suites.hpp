#pragma once

#include <cstddef>
#include <vector>

namespace bench {

void add_memory();
void add_worst_cases();
void add_operations(const std::vector<std::size_t> &owner_counts);
void finish_operations();
void add_checker();
void add_objects();

} // namespace bench
