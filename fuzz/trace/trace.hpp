// A trace: a small program over named objects. docs/traces.md has the grammar.
#pragma once

#include "operations.hpp"
#include "rule.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assoc::kit {

namespace limits {
inline constexpr std::size_t file_bytes = std::size_t{256} << 20;
inline constexpr std::size_t steps = 10'000'000; // Commands, with every repeat written out.
inline constexpr std::size_t events = 64'000'000;
inline constexpr std::size_t block_depth = 64;
inline constexpr std::size_t hook_depth = 2'000;     // Hooks under way at once.
inline constexpr std::size_t dealloc_depth = 10'000; // Deallocs under way at once.
inline constexpr std::size_t threads = 8;
inline constexpr std::size_t threaded_steps = 10'000;
inline constexpr std::size_t racing_steps = 1'000; // Those inside thread blocks.
inline constexpr std::size_t outcome_steps = 1'000;
inline constexpr std::uint32_t least_churn = 500; // Fewer rounds could not be told from noise.
inline constexpr std::size_t tries = 1'000;
inline constexpr std::size_t turns = 8;
} // namespace limits

/// An index into Trace::names. Name 0 is nil.
using Name = std::uint32_t;

struct NameInfo {
  std::string text;       // Empty for a generated name.
  Name original = nil;    // If this names a copy, of what,
  std::uint32_t nth = 0;  // and which, from 1.
  Name lags = nil;        // `o-` names what `o+` named one round before.
  bool per_round = false; // `o+` names another object in each round of a repeat.
};

/// A key or a weak slot.
struct Key {
  enum class Kind : std::uint8_t { literal, named, per_round, object };
  Kind kind = Kind::literal;
  std::uint64_t number = 0; // By kind: the address, an index into Trace::key_names, or a Name.

  [[nodiscard]] bool is_named() const { return kind == Kind::named || kind == Kind::per_round; }
  /// The object whose address this is, or nil.
  [[nodiscard]] Name object() const { return kind == Kind::object ? Name(number) : nil; }
  bool operator==(const Key &) const = default;
};

enum class Copies : std::uint8_t { fresh, self, nothing };

/// The operands are those of Call, as names.
struct Command {
  Op op = Op::end;
  Callback hook = Callback::dying; // on
  Life life = Life::alive;         // expect
  Copies copies = Copies::fresh;   // new
  bool forbids = false;            // new class
  bool has_expected = false;
  Name object = nil;
  Name value = nil;
  Name other = nil;
  std::uint32_t rounds = 0;
  std::uint32_t line = 0;
  std::int32_t expected = 0; // The reply: a status, a count, or for an object its Name.
  Key key{};
  Key source{};
  Policy policy = 0;

  [[nodiscard]] bool expects() const { return has_expected || op == Op::expect; }
  [[nodiscard]] bool expects_object() const {
    return has_expected && gives_object(op) && expected >= 0;
  }
  /// Every name that it uses, and nil for the rest.
  [[nodiscard]] std::array<Name, 6> names() const {
    return {object,       value,           other,
            key.object(), source.object(), expects_object() ? Name(expected) : nil};
  }
  bool operator==(const Command &) const = default;
};

/// One thread runs until it ends, blocks, or reaches one of its stopping points.
struct Turn {
  static constexpr std::uint32_t no_stop = UINT32_MAX;
  std::uint32_t thread = 0; // From 0, through all of the trace's thread blocks.
  std::uint32_t stop = no_stop;
};

/// The first turns of a race. After them, the threads that have not ended take turns in order.
struct Schedule {
  std::array<Turn, limits::turns> storage{};
  std::size_t size = 0;

  void add(Turn turn) { storage.at(size++) = turn; }
  [[nodiscard]] std::span<const Turn> turns() const { return std::span(storage).first(size); }
};

/// A word that is legal, but probably not what was meant.
struct Slip {
  std::uint32_t line;
  std::string problem;
  bool spoils_the_trace; // The word that was probably meant is in use too.
};

struct Trace {
  std::string file; // Empty for a generated trace.
  RuleSet tags;
  std::vector<Command> commands; // A block is its opener, its body, and an Op::end.
  std::vector<NameInfo> names{NameInfo{.text = "nil"}};
  std::vector<std::string> key_names; // Generated keys may lie past its end.
  Schedule schedule;                  // The one to try first.
  std::uint32_t tries = 1;            // Fresh processes in which to look for a failure.
  std::vector<Slip> slips;

  /// The index of the Op::end that closes the block opened at `index`, or `index` if none opens.
  [[nodiscard]] std::size_t last_of(std::size_t index) const;
  [[nodiscard]] bool has(Op op) const;
  [[nodiscard]] Capabilities needs() const;
  /// The name that `new` must introduce for this one to mean something.
  [[nodiscard]] Name root_of(Name name) const;
  /// By name: whether some `new` introduces it.
  [[nodiscard]] std::vector<bool> introduced_names() const;
  /// A name that the command uses and that is not introduced, or nil.
  [[nodiscard]] Name unknown_name(const Command &command,
                                  const std::vector<bool> &introduced) const;
};

struct PolicyName {
  std::string_view name;
  std::string_view apple_name;
  Policy number;
};

inline constexpr std::array<PolicyName, 5> policy_names{
    {{"assign", "OBJC_ASSOCIATION_ASSIGN", policy::assign},
     {"retain-nonatomic", "OBJC_ASSOCIATION_RETAIN_NONATOMIC", policy::retain_nonatomic},
     {"copy-nonatomic", "OBJC_ASSOCIATION_COPY_NONATOMIC", policy::copy_nonatomic},
     {"retain", "OBJC_ASSOCIATION_RETAIN", policy::retain},
     {"copy", "OBJC_ASSOCIATION_COPY", policy::copy}}};

/// The spellings of a few values.
template <class Value, std::size_t Count> struct Vocabulary {
  std::array<std::pair<Value, std::string_view>, Count> words;

  /// Empty if it has none.
  constexpr std::string_view operator[](Value value) const {
    const auto *found = std::ranges::find_if(words, [&](auto each) { return each.first == value; });
    return found == words.end() ? "" : found->second;
  }
  [[nodiscard]] constexpr std::optional<Value> find(std::string_view word) const {
    const auto *found = std::ranges::find_if(words, [&](auto each) { return each.second == word; });
    return found == words.end() ? std::nullopt : std::optional(found->first);
  }
};

inline constexpr Vocabulary<Callback, 4> hook_words{{{{Callback::dying, "dealloc"},
                                                      {Callback::destruct, "destruct"},
                                                      {Callback::copy, "copy"},
                                                      {Callback::notice, "notice"}}}};
inline constexpr Vocabulary<Life, 3> life_words{
    {{{Life::alive, "alive"}, {Life::dying, "dying"}, {Life::freed, "freed"}}}};
inline constexpr Vocabulary<Reply, 3> status_words{
    {{{0, "ok"}, {refused, "refused"}, {mismatch, "mismatch"}}}};
inline constexpr Vocabulary<Copies, 2> copies_words{
    {{{Copies::self, "self"}, {Copies::nothing, "nil"}}}};
inline constexpr Vocabulary<Level, 3> level_words{
    {{{Level::core, "core"}, {Level::objc4, "objc4"}, {Level::safe, "safe"}}}};

} // namespace assoc::kit
