#include "progress.hpp"

#include "output_files.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <tuple>
#include <utility>

#include <unistd.h>

namespace assoc::kit {
namespace {

constexpr const char *erase_line = "\r\033[K";

} // namespace

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::erase() {
  if (std::exchange(drawn_, false)) {
    std::ignore = std::fputs(erase_line, stderr);
  }
}

void Progress::show(std::string_view activity, std::uint64_t done) {
  const auto now = Clock::now();
  const bool is_due = now - last_ > Seconds{on_terminal_ ? 0.1 : 5} || (on_terminal_ && done == 0);
  if (!is_due) {
    return;
  }
  last_ = now;
  drawn_ = on_terminal_;
  erase();
  drawn_ = on_terminal_;
  warn(fmt::format("[{:.0f} s] {:.60}{}{}", Seconds(now - start_).count(), activity,
                   done == 0 ? "" : fmt::format(": {} traces", done), on_terminal_ ? "" : "\n"));
}

} // namespace assoc::kit
