#include "known_failures.hpp"

#include "parse.hpp"
#include "words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace assoc::kit {
namespace {

using Words = std::span<const std::string_view>;

class Reader {
public:
  Reader(std::string_view file, KnownFailures &known)
      : file_(file), known_(known), lines_(file, known.text) {}

  void read() {
    for (std::vector<std::string_view> words; lines_.next(words);) {
      if (!words.empty()) {
        read_line(words);
      }
    }
    end_finding();
  }

private:
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> text, Args &&...args) const {
    lines_.fail(fmt::format(text, std::forward<Args>(args)...));
  }

  [[nodiscard]] std::string_view word(Words words, std::size_t index,
                                      std::string_view wanted) const {
    if (index >= words.size()) {
      fail("expected {} after '{:.60}'", wanted, words.back());
    }
    return words[index];
  }

  [[nodiscard]] Rule rule(std::string_view word) const {
    const std::optional<Rule> found = find_rule(word.substr(0, word.find(':')));
    if (!found) {
      fail("SPEC.md has no rule '{:.60}'", word.substr(0, word.find(':')));
    }
    return *found;
  }

  [[nodiscard]] std::uint32_t number(std::string_view word) const {
    std::uint32_t value = 0;
    const char *last = word.data() + word.size();
    if (const auto [end, error] = std::from_chars(last - word.size(), last, value);
        error != std::errc{} || end != last) {
      fail("'{:.60}' is not a number", word);
    }
    return value;
  }

  /// The item whose `spelling` is the word.
  template <class Items, class Spelling>
  const auto &one_of(const Items &items, Spelling spelling, std::string_view word,
                     std::string_view what) const {
    const auto *found = std::ranges::find_if(
        items, [&](const auto &item) { return same_word(std::invoke(spelling, item), word); });
    if (found == items.end()) {
      fail("'{:.60}' is not {}", word, what);
    }
    return *found;
  }

  /// The rest of the line as typed, since a reason may well cite a bug as #12.
  [[nodiscard]] std::string reason_after(std::string_view word) const {
    std::string_view reason = lines_.text().substr(word.data() - lines_.text().data() +
                                                   std::min(word.find(':'), word.size()));
    reason.remove_prefix(std::min(reason.find_first_not_of(" \t:#"), reason.size()));
    return std::string(reason.substr(0, reason.find_last_not_of(" \t") + 1));
  }

  void read_line(Words words) {
    if (words[0].starts_with('|')) {
      witness();
      trace_line_ = trace_.empty() ? lines_.line() : trace_line_;
      const std::uint32_t before = std::exchange(last_trace_line_, lines_.line());
      trace_.append(trace_.empty() ? 0 : lines_.line() - before, '\n').push_back(' ');
      trace_ += lines_.text().substr(lines_.text().find('|') + 1);
    } else if (same_word(words[0], "seen")) {
      read_seen(words);
    } else if (same_word(words[0], "needs")) {
      read_needs(words, witness().trigger);
    } else if (same_word(words[0], "comes")) {
      witness().comes_and_goes = true;
    } else if (end_finding(); same_word(words[0], "finding")) {
      finding_rule_ = rule(word(words, 1, "a rule id"));
      known_.findings.push_back({.line = lines_.line(), .reason = reason_after(words[1])});
    } else if (same_word(words[0], "capabilities")) {
      read_capabilities(words.subspan(1));
    } else {
      known_.waived[rule(words[0])] = reason_after(words[0]);
    }
  }

  void read_capabilities(Words names) {
    known_.capabilities.emplace();
    known_.capabilities_line = lines_.line();
    for (const std::string_view name : names) {
      known_.capabilities->add(
          one_of(
              capability_names, [](auto each) { return each.second; }, name, "a capability")
              .first);
    }
  }

  /// The one that this line belongs to.
  Witness &witness() {
    if (finding_rule_ == Rule::none || known_.findings.back().witnesses.empty()) {
      fail("this line must follow a 'finding' line and a 'seen' line");
    }
    Witness &last = known_.findings.back().witnesses.back();
    last.last_line = lines_.line();
    return last;
  }

  void read_seen(Words words) {
    if (finding_rule_ != Rule::none &&
        (!trace_.empty() || known_.findings.back().witnesses.empty())) {
      end_witness();
      known_.findings.back().witnesses.push_back(
          {.rule = finding_rule_, .first_line = lines_.line()});
    }
    const Symptom symptom = one_of(
                                symptom_words.words, [](auto each) { return each.second; },
                                word(words, 1, "a symptom"), "a symptom")
                                .first;
    witness().seen.insert(
        {symptom, words.size() > 2 ? number(word(words, 4, "'at command N'")) : 0});
  }

  void read_needs(Words words, Trigger &trigger) const {
    const std::string_view kind = word(words, 1, "what it needs");
    const Words rest = words.subspan(2);
    if (same_word(kind, "rules")) {
      std::ranges::for_each(rest, [&](std::string_view id) { trigger.rules.add(rule(id)); });
    } else if (same_word(kind, "policy")) {
      PolicySet &policies = trigger.policies.emplace_back();
      for (const std::string_view name : rest) {
        if (!same_word(name, "or")) {
          policies.set(&one_of(policy_names, &PolicyName::name, name, "a policy") -
                       policy_names.data());
        }
      }
    } else if (same_word(kind, "race")) {
      trigger.racing.assign(1, {});
      for (const std::string_view call : rest) {
        same_word(call, "beside") ? void(trigger.racing.emplace_back())
                                  : void(trigger.racing.back().insert(
                                        one_of(operations, &Operation::word, call, "a call").op));
      }
      if (trigger.racing.size() != 2 || trigger.racing[0].empty() || trigger.racing[1].empty()) {
        fail("a race is written as 'needs race get beside set'");
      }
    } else {
      trigger.threshold = {one_of(
                               quantity_words.words, [](auto each) { return each.second; },
                               word(words, 2, "a quantity"), "a quantity")
                               .first,
                           std::max(2U, number(kind))};
    }
  }

  void end_witness() {
    if (known_.findings.back().witnesses.empty()) {
      return;
    }
    Witness &last = known_.findings.back().witnesses.back();
    last.trace = parse_trace(file_, std::exchange(trace_, {}), trace_line_);
    if (last.trace.commands.empty()) {
      throw InputError(file_, last.first_line,
                       "no trace follows this, on lines that start with '|'");
    }
    // It would be met by every trace, so that nothing was checked.
    if (const Trigger &needs = last.trigger;
        needs.rules.empty() && needs.policies.empty() && !needs.threshold && needs.racing.empty()) {
      throw InputError(file_, last.first_line, "no 'needs' line follows this");
    }
    last.trace.tags.for_each([&](Rule tag) { last.rule = tag; });
  }

  void end_finding() {
    if (std::exchange(finding_rule_, Rule::none) != Rule::none) {
      end_witness();
      if (known_.findings.back().witnesses.empty()) {
        throw InputError(file_, known_.findings.back().line,
                         "no 'seen' line follows this; to waive the whole rule, give its id alone");
      }
    }
  }

  std::string_view file_;
  KnownFailures &known_;
  LineReader lines_;
  Rule finding_rule_ = Rule::none;
  std::string trace_;
  std::uint32_t trace_line_ = 1;
  std::uint32_t last_trace_line_ = 0;
};

} // namespace

KnownFailures parse_known_failures(std::string_view file, std::string text) {
  KnownFailures known{.text = std::move(text)};
  Reader(file, known).read();
  return known;
}

} // namespace assoc::kit
