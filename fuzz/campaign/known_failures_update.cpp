#include "known_failures.hpp"

#include "print.hpp"
#include "printable.hpp"
#include "words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace assoc::kit {
namespace {

constexpr std::string_view introduction =
    "# The bugs that this port is known to have. Each finding lists the traces that show it, and\n"
    "# what a trace needs in order to do so. A rule id on a line of its own waives the whole "
    "rule.\n";

std::string one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return printable(text);
}

std::string needs_text(const Trigger &trigger) {
  std::string text;
  trigger.rules.for_each([&](Rule rule) {
    text += fmt::format("{} {}", text.empty() ? "  needs rules" : "", info(rule).id);
  });
  text += text.empty() ? "" : "\n";
  for (const PolicySet policies : trigger.policies) {
    text += fmt::format("  needs policy {}\n", fmt::join(names_in(policies), " or "));
  }
  if (const auto &threshold = trigger.threshold) {
    text += fmt::format("  needs {} {}\n", threshold->least, quantity_words[threshold->quantity]);
  }
  if (!trigger.racing.empty()) {
    text += fmt::format("  needs race {} beside {}\n", fmt::join(names_in(trigger.racing[0]), " "),
                        fmt::join(names_in(trigger.racing[1]), " "));
  }
  return text;
}

std::string witness_text(const Witness &witness) {
  std::string text;
  for (const auto &[symptom, command] : witness.seen) {
    text += fmt::format("  seen {}{}{}\n", symptom_words[symptom],
                        command == 0 ? "" : fmt::format(" at command {}", command),
                        text.empty() ? "  # " + one_line(witness.remark) : "");
  }
  text += needs_text(witness.trigger) + (witness.comes_and_goes ? "  comes and goes\n" : "");
  std::istringstream lines(trace_text(witness.trace));
  for (std::string line; std::getline(lines, line);) {
    text += "  | " + line + "\n";
  }
  return text;
}

} // namespace

std::string updated_known_failures(const KnownFailures &old, std::span<const Finding> findings,
                                   Capabilities capabilities) {
  std::set<std::uint32_t> dropped;
  std::map<std::uint32_t, std::string> added; // By the line that it follows.
  std::string end;
  const std::string declared =
      fmt::format("capabilities {}\n", fmt::join(capabilities.names(), " "));
  if (!old.capabilities) {
    end = declared;
  } else if (old.capabilities->names() != capabilities.names()) {
    dropped.insert(old.capabilities_line);
    added[old.capabilities_line] = declared;
  }
  for (const Finding &finding : findings) {
    std::uint32_t last_line = 0;
    std::string fresh;
    for (const Witness &witness : finding.witnesses) {
      last_line = std::max(last_line, witness.last_line);
      fresh += witness.first_line == 0 ? witness_text(witness) : "";
      for (std::uint32_t line = witness.first_line;
           !witness.is_in_force() && line <= witness.last_line; ++line) {
        dropped.insert(line);
      }
    }
    if (!finding.is_known()) {
      end += fmt::format("\nfinding {} {}\n{}", info(finding.rule()).id,
                         one_line(finding.witnesses.front().remark), fresh);
    } else if (std::ranges::any_of(finding.witnesses, &Witness::is_in_force)) {
      added[last_line] = fresh;
    } else {
      dropped.insert(finding.line);
    }
  }

  std::string text(old.text.empty() ? introduction : "");
  const bool is_crlf = old.text.find("\r\n") != std::string::npos;
  const auto append = [&](const std::string &lines) {
    const bool is_open = !text.empty() && text.back() != '\n' && text.back() != '\r';
    for (const char c : (is_open && !lines.empty() ? "\n" : "") + lines) {
      text.append(c == '\n' && is_crlf ? "\r" : "").push_back(c);
    }
  };
  LineReader reader("", old.text);
  for (std::vector<std::string_view> words; reader.next(words);) {
    // A comment on a line of its own is the user's, wherever it stands.
    text += words.empty() || !dropped.contains(reader.line()) ? reader.bytes() : "";
    append(added.contains(reader.line()) ? added[reader.line()] : "");
  }
  append(end);
  return text;
}

} // namespace assoc::kit
