// A trace: a small program over named objects. docs/traces.md has the grammar.
#pragma once

#include "call.hpp"
#include "capability.hpp"
#include "rule.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assoc {

namespace limits {
inline constexpr std::size_t file_bytes = std::size_t{256} << 20;
inline constexpr std::size_t steps = 10'000'000; // Commands, with every repeat written out.
inline constexpr std::size_t block_depth = 64;
inline constexpr std::size_t chain_depth = 2'000; // Deallocs and hooks under way at once.
inline constexpr std::size_t threads = 8;
inline constexpr std::size_t threaded_steps = 1'000;
} // namespace limits

/// An index into Trace::names. Name 0 is nil.
using Name = std::uint32_t;

struct NameInfo {
  std::string text;      // Empty for a generated name.
  Name original = nil;   // If this names a copy, of what,
  std::uint32_t nth = 0; // and which, from 1.
};

struct Key {
  enum class Kind : std::uint8_t { address, named, per_round };
  Kind kind = Kind::address;
  std::uint64_t number = 0; // The address, or an index into Trace::key_names.

  bool operator==(const Key &) const = default;
};

enum class Life : std::uint8_t { alive, dying, freed };
enum class Copies : std::uint8_t { fresh, self, nothing };

/// The operands are those of Call, as names.
struct Command {
  Op op = Op::end;
  Callback hook = Callback::dying; // on
  Life life = Life::alive;         // expect
  Copies copies = Copies::fresh;   // new
  bool has_expected = false;
  Name object = nil;
  Name value = nil;
  Name other = nil;
  std::uint32_t line = 0;
  Key key{};
  std::uint64_t number = 0; // Call::policy, or the rounds of a repeat.
  Reply expected = 0;       // Where the reply is an object, a Name.

  [[nodiscard]] bool expects() const { return has_expected || op == Op::expect; }
  [[nodiscard]] bool replies_with_object() const {
    return op == Op::get || op == Op::load || op == Op::create;
  }
  [[nodiscard]] bool expects_object() const {
    return has_expected && replies_with_object() && expected >= 0;
  }
};

struct Trace {
  std::string file; // Empty for a generated trace.
  RuleSet tags;
  std::vector<Command> commands; // A block is its opener, its body, and an Op::end.
  std::vector<NameInfo> names{NameInfo{.text = "nil"}};
  std::vector<std::string> key_names; // Generated keys may lie past its end.

  /// The index of the Op::end that closes the block opened at `index`, or `index` if none opens.
  [[nodiscard]] std::size_t last_of(std::size_t index) const;
  /// Commands, not counting closing braces.
  [[nodiscard]] std::size_t length() const;
  [[nodiscard]] bool has_threads() const;
  [[nodiscard]] Capabilities needs() const;
  /// By name: whether some `new` introduces it.
  [[nodiscard]] std::vector<bool> introduced_names() const;
  /// A name that the command uses and that is not introduced, or nil.
  [[nodiscard]] Name unknown_name(const Command &command,
                                  const std::vector<bool> &introduced) const;
};

struct PolicyName {
  std::string_view name;
  std::uint64_t number;
};

inline constexpr std::array<PolicyName, 5> policy_names{
    {{"assign", policy::assign},
     {"retain-nonatomic", policy::retain_nonatomic},
     {"copy-nonatomic", policy::copy_nonatomic},
     {"retain", policy::retain},
     {"copy", policy::copy}}};
/// Empty for an unknown policy. Ignores the system bit.
std::string_view policy_name(std::uint64_t number);

/// The first word of each command, by Op.
inline constexpr std::array<std::string_view, 24> command_words{
    "",    "new",    "retain", "release", "set",     "get",     "remove", "push",
    "pop", "new",    "new",    "new",     "reclass", "dispose", "weak",   "load",
    "cas", "create", "list",   "expect",  "on",      "repeat",  "thread", "}"};
inline constexpr std::array<std::string_view, 4> hook_words{"dealloc", "destruct", "copy",
                                                            "notice"};
inline constexpr std::array<std::string_view, 3> life_words{"alive", "dying", "freed"};
inline constexpr std::array<std::string_view, 3> status_words{"ok", "refused", "mismatch"};

template <class Enum>
std::string_view word_for(std::span<const std::string_view> words, Enum value) {
  return words[static_cast<std::size_t>(value)];
}

} // namespace assoc
