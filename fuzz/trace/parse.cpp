#include "parse.hpp"

#include "validate.hpp"
#include "words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace assoc::kit {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool looks_like_number(std::string_view word) {
  return is_digit(word[0]) ||
         (word.size() > 1 && (word[0] == '-' || word[0] == '+') && is_digit(word[1]));
}

/// Where `.n` starts in the name of a copy, or npos.
std::size_t copy_suffix(std::string_view word) {
  const std::size_t dot = word.find_last_not_of("0123456789");
  const bool found =
      dot != std::string_view::npos && dot > 0 && dot + 1 < word.size() && word[dot] == '.';
  return found ? dot : std::string_view::npos;
}

/// The word without the punctuation and quotes that other languages would put round it.
std::string_view meant_by(std::string_view word) {
  constexpr std::string_view marks = ";,.:\"'`()";
  word.remove_prefix(std::min(word.find_first_not_of(marks), word.size()));
  return word.substr(0, word.find_last_not_of(marks) + 1);
}

class Parser {
public:
  Parser(std::string_view file, std::string_view text, std::uint32_t first_line)
      : reader_(file, text, first_line) {
    trace_.file = file;
  }

  Trace parse() {
    while (reader_.next(words_)) {
      for (position_ = 0; position_ < words_.size();) {
        statement();
      }
    }
    trace_.commands.shrink_to_fit();
    validate(trace_);
    note_slips();
    return std::move(trace_);
  }

private:
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> text, Args &&...args) {
    reader_.fail(fmt::format(text, std::forward<Args>(args)...));
  }

  [[nodiscard]] bool at_end() const {
    return position_ == words_.size() || words_[position_] == "}";
  }
  [[nodiscard]] bool at_operand() const {
    return !at_end() && words_[position_] != "=>" && words_[position_] != "{";
  }

  std::string_view take(std::string_view wanted) {
    if (!at_operand()) {
      fail("expected {} after '{:.60}'", wanted, words_[position_ - 1]);
    }
    return words_[position_++];
  }

  bool accept(std::string_view word) {
    const bool found = position_ < words_.size() && same_word(words_[position_], word);
    position_ += found ? 1 : 0;
    return found;
  }

  template <class Value, std::size_t Count>
  Value choice(std::string_view wanted, const Vocabulary<Value, Count> &vocabulary) {
    const std::string_view word = take(wanted);
    std::vector<std::string_view> choices;
    for (const auto &[value, spelling] : vocabulary.words) {
      if (same_word(spelling, word)) {
        return value;
      }
      choices.push_back(spelling);
    }
    fail("'{:.60}' is not {}; the choices are {}", word, wanted, fmt::join(choices, ", "));
  }

  /// `base` is that of a number with no 0x.
  std::uint64_t number(std::string_view word, std::uint64_t most = UINT64_MAX, int base = 10) {
    const bool negative = word.starts_with('-');
    std::string_view digits = word.substr(negative || word.starts_with('+') ? 1 : 0);
    const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
    digits.remove_prefix(hex ? 2 : 0);
    std::uint64_t magnitude = 0;
    const char *last = digits.data() + digits.size();
    const auto [end, error] =
        std::from_chars(last - digits.size(), last, magnitude, hex ? 16 : base);
    if (error == std::errc::invalid_argument || end != last) {
      fail("'{:.60}' is not a number", word);
    }
    const std::uint64_t value = negative ? -magnitude : magnitude;
    if (error != std::errc{} || value > most || (negative && magnitude > std::uint64_t{1} << 63)) {
      fail("the number {:.60} is out of range; the largest here is {}", word, most);
    }
    return value;
  }

  std::uint32_t count(std::string_view wanted, std::size_t most) {
    return static_cast<std::uint32_t>(number(take(wanted), most));
  }

  Name intern(std::string_view word, std::size_t depth = 0) {
    if (same_word(word, "nil")) {
      return nil;
    }
    if (const auto found = names_.find(word); found != names_.end()) {
      return found->second;
    }
    NameInfo name{.text = std::string(word), .per_round = word.size() > 1 && word.back() == '+'};
    if (word.back() == '-') {
      const auto plus = names_.find(std::string(word.substr(0, word.size() - 1)) + '+');
      name.lags = plus != names_.end() && trace_.names[plus->second].per_round ? plus->second : nil;
    }
    if (const std::size_t dot = copy_suffix(word); dot != std::string_view::npos) {
      if (depth == limits::block_depth) {
        fail("a name may go through at most {} copies", limits::block_depth);
      }
      name.original = intern(word.substr(0, dot), depth + 1);
      name.nth = static_cast<std::uint32_t>(number(word.substr(dot + 1), limits::steps));
      if (name.original == nil || name.nth == 0) {
        fail("'{:.60}' names no copy; the first copy of v is v.1", word);
      }
    }
    trace_.names.push_back(std::move(name));
    return names_[word] = static_cast<Name>(trace_.names.size() - 1);
  }

  Name object_or_nil() { return intern(take("an object or nil")); }

  Name object() {
    const Name name = intern(take("an object"));
    if (name == nil) {
      fail("expected an object, not nil, after '{:.60}'", words_[position_ - 2]);
    }
    return name;
  }

  Key key() {
    const std::string_view word = take("a key");
    if (same_word(word, "nil")) {
      return {};
    }
    if (looks_like_number(word)) {
      return {Key::Kind::literal, number(word)};
    }
    if (word[0] == '&' && names_.contains(word.substr(1))) {
      return {Key::Kind::object, names_.at(word.substr(1))};
    }
    const bool per_round = word.size() > 1 && word.back() == '+';
    const auto [found, added] = keys_.try_emplace(word, trace_.key_names.size());
    if (added) {
      trace_.key_names.emplace_back(word.substr(0, word.size() - (per_round ? 1 : 0)));
      if (meant_by(word) != word) {
        odd_keys_.emplace_back(reader_.line(), word);
      }
    }
    return {per_round ? Key::Kind::per_round : Key::Kind::named, found->second};
  }

  /// Any word is a key, so a stray mark makes another one and no error.
  void note_slips() {
    for (const auto &[line, word] : odd_keys_) {
      const std::string_view meant = meant_by(word);
      const bool clashes = keys_.contains(meant) || (!meant.empty() && looks_like_number(meant));
      trace_.slips.push_back(
          {line,
           fmt::format("the key '{:.60}' is not the key '{:.60}'; is it a slip?", word, meant),
           clashes});
    }
  }

  Policy policy() {
    const std::string_view word = take("a policy");
    const auto *named = std::ranges::find_if(policy_names, [&](const PolicyName &each) {
      return same_word(each.name, word) || same_word(each.apple_name, word);
    });
    if (named == policy_names.end() && !looks_like_number(word)) {
      fail("'{:.60}' is not a policy; the choices are assign, retain-nonatomic, copy-nonatomic, "
           "retain, copy, Apple's names for those, and numbers",
           word);
    }
    // Apple's header writes policies in octal.
    const bool octal = word[0] == '0' && word.find_first_of("89") == std::string_view::npos;
    const Policy value =
        named != policy_names.end() ? named->number : number(word, UINT64_MAX, octal ? 8 : 10);
    return value | (accept("system") ? policy::system : 0);
  }

  void new_object(Command &command) {
    command.object = object();
    trace_.names[command.object].lags = nil;
    if (trace_.names[command.object].original != nil) {
      fail("'{:.60}' is the name of a copy, so 'new' cannot use it", words_[position_ - 1]);
    }
    if (accept("tagged")) {
      command.op = Op::make_tagged;
    } else if (accept("metaclass")) {
      command.op = Op::make_metaclass;
      if (!accept("of")) {
        fail("expected 'of' after 'metaclass'");
      }
      command.value = object();
    } else if (accept("class")) {
      command.op = Op::make_class;
      command.value = accept("of") ? object() : nil;
      command.forbids = accept("forbids");
    } else {
      while (instance_trait(command)) {
      }
    }
  }

  bool instance_trait(Command &command) {
    if (command.value == nil && accept("of")) {
      command.value = object();
    } else if (command.other == nil && accept("at")) {
      command.other = object();
    } else if (command.copies == Copies::fresh && accept("copies")) {
      command.copies = choice("a result of copy", copies_words);
    } else {
      return false;
    }
    return true;
  }

  void operand(Command &command, const Operand &wanted) {
    switch (wanted.field) {
    case Field::key:
      command.key = key();
      break;
    case Field::source:
      command.source = key();
      break;
    case Field::policy:
      command.policy = command.value == nil && !at_operand() ? policy::assign : policy();
      break;
    case Field::event:
      command.hook = choice("an event", hook_words);
      break;
    case Field::state:
      command.life = choice("a state", life_words);
      break;
    case Field::rounds:
      command.rounds = count("a number of rounds", limits::steps);
      break;
    default:
      object_in(command, wanted.field) = wanted.may_be_nil ? object_or_nil() : object();
    }
  }

  Reply expected_reply(Op op) {
    switch (about(op).result) {
    case Result::object:
      return stores_value(op) && accept("refused") ? refused : Reply{object_or_nil()};
    case Result::key_count:
      return count("a number of keys", limits::steps);
    case Result::status:
      return choice("a status", status_words);
    default:
      fail("'{}' has no result to expect", trace_word(op));
    }
  }

  void schedule() {
    trace_.schedule = {};
    do {
      const std::string_view word = take("a turn, such as 1@40");
      const std::size_t at = word.find('@');
      const std::uint64_t thread = number(word.substr(0, at), limits::threaded_steps);
      if (thread == 0 || trace_.schedule.size == limits::turns) {
        fail("a schedule has at most {} turns, and counts threads from 1", limits::turns);
      }
      trace_.schedule.add(
          {static_cast<std::uint32_t>(thread - 1),
           at == std::string_view::npos
               ? Turn::no_stop
               : static_cast<std::uint32_t>(number(word.substr(at + 1), Turn::no_stop - 1))});
    } while (at_operand());
  }

  void tags() {
    do {
      const std::string_view id = take("a rule id");
      const std::optional<Rule> rule = find_rule(id);
      if (!rule) {
        fail("SPEC.md has no rule '{:.60}'", id);
      }
      trace_.tags.add(*rule);
    } while (at_operand());
  }

  void statement() {
    if (accept("rule")) {
      tags();
    } else if (accept("schedule")) {
      schedule();
    } else if (accept("tries")) {
      trace_.tries = std::max(1U, count("a number of tries", limits::tries));
    } else {
      command();
    }
  }

  void command() {
    const std::string_view word = words_[position_++];
    const auto *found = std::ranges::find_if(
        operations, [&](const Operation &each) { return same_word(trace_word(each.op), word); });
    if (found == operations.end()) {
      fail("unknown command '{:.60}'", word);
    }
    Command command{.op = found->op, .line = reader_.line()};
    if (command.op == Op::make) {
      new_object(command);
    } else {
      std::ranges::for_each(found->operands(), [&](const Operand &o) { operand(command, o); });
    }
    if (command.op != Op::end) {
      if (command.has_expected = accept("=>"); command.has_expected) {
        command.expected = static_cast<std::int32_t>(expected_reply(command.op));
      }
      if (opens_block(command.op) && !accept("{")) {
        fail("expected '{{' after '{:.60}'", words_[position_ - 1]);
      }
      if (!opens_block(command.op) && !at_end()) {
        fail("unexpected '{:.60}' after '{:.60}'", words_[position_], words_[position_ - 1]);
      }
    }
    if (trace_.commands.size() == limits::steps) {
      fail("a trace may have at most {} commands", limits::steps);
    }
    trace_.commands.push_back(command);
  }

  LineReader reader_;
  Trace trace_;
  std::vector<std::string_view> words_;
  std::size_t position_ = 0;
  std::unordered_map<std::string_view, Name> names_;
  std::unordered_map<std::string_view, std::uint64_t> keys_;
  std::vector<std::pair<std::uint32_t, std::string_view>> odd_keys_; // With their lines.
};

} // namespace

Trace parse_trace(std::string_view file, std::string_view text, std::uint32_t first_line) {
  return Parser(file, text, first_line).parse();
}

} // namespace assoc::kit
