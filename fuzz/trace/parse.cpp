#include "parse.hpp"

#include "words.hpp"

#include "validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace assoc {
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

class Parser {
public:
  Parser(std::string_view file, std::string_view text) : reader_(file, text) { trace_.file = file; }

  Trace parse() {
    while (reader_.next(words_)) {
      for (position_ = 0; position_ < words_.size();) {
        statement();
      }
    }
    validate(trace_);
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

  std::size_t choice(std::string_view wanted, std::span<const std::string_view> choices) {
    const std::string_view word = take(wanted);
    const auto found = std::ranges::find_if(choices, [&](auto c) { return same_word(c, word); });
    if (found == choices.end()) {
      fail("'{:.60}' is not {}; the choices are {}", word, wanted, fmt::join(choices, ", "));
    }
    return found - choices.begin();
  }

  std::uint64_t number(std::string_view word, std::uint64_t most = UINT64_MAX) {
    const bool negative = word[0] == '-';
    std::string_view digits = word.substr(negative || word[0] == '+' ? 1 : 0);
    const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
    digits.remove_prefix(hex ? 2 : 0);
    std::uint64_t magnitude = 0;
    const auto [end, error] =
        std::from_chars(digits.begin(), digits.end(), magnitude, hex ? 16 : 10);
    if (error == std::errc::invalid_argument || end != digits.end()) {
      fail("'{:.60}' is not a number", word);
    }
    const std::uint64_t value = negative ? -magnitude : magnitude;
    if (error != std::errc{} || value > most || (negative && magnitude > std::uint64_t{1} << 63)) {
      fail("the number {:.60} is out of range; the largest here is {}", word, most);
    }
    return value;
  }

  Name intern(std::string_view word, std::size_t depth = 0) {
    if (same_word(word, "nil")) {
      return nil;
    }
    if (const auto found = names_.find(word); found != names_.end()) {
      return found->second;
    }
    NameInfo name{.text = std::string(word)};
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
    std::string_view word = take("a key");
    if (same_word(word, "nil")) {
      return {};
    }
    if (looks_like_number(word)) {
      return {Key::Kind::address, number(word)};
    }
    const bool per_round = word.size() > 1 && word.back() == '+';
    const auto [found, added] = keys_.try_emplace(word, trace_.key_names.size());
    if (added) {
      trace_.key_names.emplace_back(word.substr(0, word.size() - (per_round ? 1 : 0)));
    }
    return {per_round ? Key::Kind::per_round : Key::Kind::named, found->second};
  }

  std::uint64_t policy() {
    std::uint64_t value = 0;
    if (at_operand() && looks_like_number(words_[position_])) {
      value = number(take("a policy"), UINT32_MAX);
    } else {
      std::array<std::string_view, policy_names.size()> names;
      std::ranges::transform(policy_names, names.begin(), &PolicyName::name);
      value = policy_names[choice("a policy", names)].number;
    }
    return value | (accept("system") ? policy::system : 0);
  }

  void new_object(Command &command) {
    command.object = object();
    if (trace_.names[command.object].original != nil) {
      fail("'{:.60}' is the name of a copy, so 'new' cannot use it", words_[position_ - 1]);
    }
    if (accept("tagged")) {
      command.op = Op::make_tagged;
    } else if (accept("metaclass")) {
      command.op = Op::make_metaclass;
      choice("'of'", std::array<std::string_view, 1>{"of"});
      command.value = object();
    } else if (accept("class")) {
      command.op = Op::make_class;
      command.value = accept("of") ? object() : nil;
      command.number = accept("forbids") ? 1 : 0;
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
      const std::array<std::string_view, 2> results{"self", "nil"};
      command.copies = static_cast<Copies>(1 + choice("a result of copy", results));
    } else {
      return false;
    }
    return true;
  }

  void operands(Command &command) {
    const Op op = command.op;
    if (has_owner(op)) {
      command.object = object_or_nil();
      command.key = has_key(op) ? key() : Key{};
      command.other = op == Op::cas ? object_or_nil() : nil;
      if (stores_value(op)) {
        command.value = op == Op::create ? object() : object_or_nil();
        command.number = command.value == nil && !at_operand() ? policy::assign : policy();
      }
    } else if (op == Op::make) {
      new_object(command);
    } else if (op == Op::weak || op == Op::load) {
      command.key = key();
      command.object = op == Op::weak ? object_or_nil() : nil;
    } else if (op == Op::on) {
      command.hook = static_cast<Callback>(choice("an event", hook_words));
      command.object = object();
    } else if (op == Op::repeat) {
      command.number = number(take("a number of rounds"), limits::steps);
    } else if (op != Op::push && op != Op::pop && op != Op::thread) {
      command.object = object();
      command.value = op == Op::reclass ? object_or_nil() : nil;
      command.life = static_cast<Life>(op == Op::expect ? choice("a state", life_words) : 0);
    }
  }

  void expected_reply(Command &command) {
    command.has_expected = true;
    if (command.op == Op::create && accept("refused")) {
      command.expected = refused;
    } else if (command.replies_with_object()) {
      command.expected = object_or_nil();
    } else if (command.op == Op::list) {
      command.expected = static_cast<Reply>(number(take("a number of keys"), limits::steps));
    } else if (stores_value(command.op)) {
      command.expected = -static_cast<Reply>(choice("a status", status_words));
    } else {
      fail("'{}' has no result to expect", word_for(command_words, command.op));
    }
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
      return;
    }
    const std::string_view word = words_[position_++];
    const auto *found =
        std::ranges::find_if(command_words, [&](auto c) { return same_word(c, word); });
    if (found == command_words.end()) {
      fail("unknown command '{:.60}'", word);
    }
    Command command{.op = static_cast<Op>(found - command_words.begin()), .line = reader_.line()};
    if (command.op != Op::end) {
      operands(command);
      if (accept("=>")) {
        expected_reply(command);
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
};

} // namespace

Trace parse_trace(std::string_view file, std::string_view text) {
  return Parser(file, text).parse();
}

} // namespace assoc
