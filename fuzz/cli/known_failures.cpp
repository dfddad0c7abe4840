#include "known_failures.hpp"

#include "files.hpp"
#include "words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc {
namespace {

std::string_view id_in(std::string_view first_word) {
  return first_word.substr(0, first_word.find(':'));
}

} // namespace

KnownFailures read_known_failures(const std::string &path) {
  KnownFailures known;
  const std::string text = path.empty() ? "" : read_file(path);
  LineReader reader(path, text);
  for (std::vector<std::string_view> words; reader.next(words);) {
    if (words.empty()) {
      continue;
    }
    const std::string_view id = id_in(words[0]);
    const std::optional<Rule> rule = find_rule(id);
    if (!rule) {
      reader.fail(fmt::format("SPEC.md has no rule '{:.60}'", id));
    }
    // The rest of the line as typed: a reason may well cite a bug as #12.
    std::string_view reason = reader.text().substr(id.end() - reader.text().begin());
    reason.remove_prefix(std::min(reason.find_first_not_of(" \t:#"), reason.size()));
    if (reason.empty()) {
      reader.fail(fmt::format("give a reason after {}", id));
    }
    known[*rule] = reason.substr(0, reason.find_last_not_of(" \t") + 1);
  }
  return known;
}

std::string known_failures_text(const Report &report, const std::string &old_path) {
  const std::string old =
      old_path.empty() ? "# Rules that this port is known to break: an id, and then the reason."
                       : read_file(old_path);
  std::string text;
  LineReader reader(old_path, old);
  for (std::vector<std::string_view> words; reader.next(words);) {
    const auto has_gone = [&](const Row &row) {
      return row.standing == Standing::unexpected_pass && same_word(row.name, id_in(words[0]));
    };
    if (words.empty() || std::ranges::none_of(report.rows, has_gone)) {
      text.append(reader.text()).push_back('\n');
    }
  }
  for (const Row &row : report.rows) {
    if (row.standing == Standing::fail && find_rule(row.name)) {
      const Explanation &e = row.explanations.front();
      text += fmt::format("{} {}{}{}\n", row.name, e.seen,
                          e.allowed.empty() ? "" : "; allowed: ", e.allowed);
    }
  }
  return printable(text);
}

} // namespace assoc
