#include "target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace assoc {
namespace {

std::string shell_word(const std::string &text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./").find(char(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return text;
  }
  std::string quoted = "'";
  for (const char c : text) {
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return quoted + "'";
}

} // namespace

Target::Target(const Options &options, PortSource source)
    : level(options.level), known(read_known_failures(options.known_failures)),
      subject(std::move(source), Seconds{options.timeout}), scope(level, subject.capabilities()) {}

Scope Target::steered_scope() const {
  Scope steered = scope;
  for (const auto &[rule, reason] : known) {
    steered.waived.add(rule);
  }
  return steered;
}

std::string Target::replay_command(const std::string &file) const {
  return fmt::format(
      "assoc replay {} {} {}{}", shell_word(file.starts_with('-') ? "./" + file : file),
      subject.source().option, shell_word(subject.source().name),
      level == Level::safe ? "" : fmt::format(" --level {}", word_for(level_names, level)));
}

std::string Target::why_waived(Rule rule) const {
  const Capabilities missing = info(rule).needs.without(scope.capabilities);
  if (info(rule).level > level) {
    return fmt::format("its level is {}", word_for(level_names, info(rule).level));
  }
  return missing.empty() ? "" : "needs " + missing.text();
}

} // namespace assoc
