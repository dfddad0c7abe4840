#pragma once

#include "clock.hpp"

#include <cstdint>
#include <string_view>

namespace assoc::kit {

/// On standard error: one line that is redrawn on a terminal, and a line now and then in a log.
class Progress {
public:
  Progress();
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { erase(); }

  void show(std::string_view activity, std::uint64_t done);
  /// Call this before anything else is printed.
  void erase();

private:
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
};

} // namespace assoc::kit
