// The table of operations. Parsing, printing, the line protocol, JSON, and what a trace needs of a
// port all come from it.
#pragma once

#include "call.hpp"
#include "capability.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string_view>

namespace assoc::kit {

/// A field of Call, or of Command.
enum class Field : std::uint8_t {
  object,
  value,
  other,
  key,
  source,
  policy,
  forbids,
  event,
  state,
  rounds
};

struct Operand {
  Field field = Field::object;
  std::string_view json;
  bool may_be_nil = false;
};

/// What the reply is, and so what may follow `=>`.
enum class Result : std::uint8_t { nothing, status, object, key_count, address };

struct Operation {
  enum Trait : std::uint8_t {
    has_owner = 1,
    stores_value = 2,
    makes_object = 4,
    races = 8,
    opens_block = 16,
    gives_up_reference = 32,
  };

  constexpr Operation(Op its_op, std::string_view its_word, std::initializer_list<Operand> list,
                      unsigned its_traits = 0, Result its_result = Result::nothing,
                      Capabilities its_needs = {})
      : op(its_op), word(its_word), traits(its_traits), result(its_result), needs(its_needs),
        count_(list.size()) {
    std::ranges::copy(list, operands_.begin());
  }

  /// In the order of the line protocol, which but for `new` is that of a trace too.
  [[nodiscard]] constexpr std::span<const Operand> operands() const {
    return std::span(operands_).first(count_);
  }
  [[nodiscard]] constexpr bool has(Field field) const {
    return std::ranges::count(operands(), field, &Operand::field) > 0;
  }

  Op op;
  std::string_view word; // In the line protocol. In a trace, all that make an object are `new`.
  unsigned traits;
  Result result;
  Capabilities needs;

private:
  std::array<Operand, 5> operands_{};
  std::size_t count_;
};

inline constexpr auto operations = [] {
  using enum Operation::Trait;
  using C = Capability;
  using O = Operation;
  using R = Result;
  constexpr Operand object{Field::object, "object"};
  constexpr Operand owner{Field::object, "object", true};
  constexpr Operand target{Field::object, "object", true};
  constexpr Operand value{Field::value, "value", true};
  constexpr Operand candidate{Field::value, "value"};
  constexpr Operand of{Field::value, "of", true};
  constexpr Operand old{Field::other, "old", true};
  constexpr Operand at{Field::other, "at", true};
  constexpr Operand key{Field::key, "key"};
  constexpr Operand slot{Field::key, "key"};
  constexpr Operand source{Field::source, "source"};
  constexpr Operand policy{Field::policy, "policy"};
  constexpr Operand forbids{Field::forbids, "forbids"};
  constexpr Operand rounds{Field::rounds, "rounds"};
  constexpr unsigned reads = has_owner | races;
  constexpr unsigned stores = has_owner | races | stores_value;
  // clang-format off
  return std::array{
      O{Op::reset, "reset", {}},
      O{Op::make, "new", {object, of, at}, makes_object},
      O{Op::retain, "retain", {object}, races},
      O{Op::release, "release", {object}, races | gives_up_reference},
      O{Op::set, "set", {owner, key, value, policy}, stores, R::status},
      O{Op::get, "get", {owner, key}, reads, R::object},
      O{Op::remove, "remove", {owner}, reads},
      O{Op::push, "push", {}, races},
      O{Op::pop, "pop", {}, races},
      O{Op::make_tagged, "tagged", {object}, makes_object, R::nothing, {C::tagged}},
      O{Op::make_class, "class", {object, of, forbids}, makes_object, R::nothing, {C::classes}},
      O{Op::make_metaclass, "metaclass", {object, of}, makes_object, R::nothing, {C::classes}},
      O{Op::reclass, "reclass", {object, of}, 0, R::nothing, {C::class_change}},
      O{Op::dispose, "dispose", {object}},
      O{Op::weak, "weak", {slot, target}, races, R::nothing, {C::weak}},
      O{Op::load, "load", {slot}, races, R::object, {C::weak}},
      O{Op::cas, "cas", {owner, key, old, value, policy}, stores, R::status, {C::compare_and_set}},
      O{Op::create, "create", {owner, key, candidate, policy}, stores, R::object, {C::get_or_create}},
      O{Op::list, "list", {owner}, reads, R::key_count, {C::list}},
      O{Op::autorelease, "autorelease", {object}, races | gives_up_reference, R::nothing, {C::pools, C::autorelease}},
      O{Op::copy_weak, "copy-weak", {slot, source}, 0, R::nothing, {C::weak, C::weak_copy}},
      O{Op::move_weak, "move-weak", {slot, source}, 0, R::nothing, {C::weak, C::weak_move}},
      O{Op::destroy_weak, "destroy-weak", {slot}, 0, R::nothing, {C::weak, C::weak_destroy}},
      O{Op::address, "address", {object}, 0, R::address, {C::addresses}},
      O{Op::get_retained, "get-retained", {owner, key}, reads, R::object, {C::pools, C::get_retained}},
      O{Op::expect, "expect", {object, {Field::state, "state"}}},
      O{Op::on, "on", {{Field::event, "event"}, object}, opens_block},
      O{Op::repeat, "repeat", {rounds}, opens_block},
      O{Op::churn, "churn", {rounds}, opens_block},
      O{Op::thread, "thread", {}, opens_block, R::nothing, {C::threads}},
      O{Op::wait, "wait", {}},
      O{Op::end, "}", {}},
  };
  // clang-format on
}();

constexpr const Operation &about(Op op) { return operations[static_cast<std::size_t>(op)]; }
static_assert(std::ranges::all_of(operations,
                                  [](const Operation &each) { return &about(each.op) == &each; }));

constexpr bool has_owner(Op op) { return (about(op).traits & Operation::has_owner) != 0; }
constexpr bool stores_value(Op op) { return (about(op).traits & Operation::stores_value) != 0; }
constexpr bool makes_object(Op op) { return (about(op).traits & Operation::makes_object) != 0; }
constexpr bool may_race(Op op) { return (about(op).traits & Operation::races) != 0; }
constexpr bool opens_block(Op op) { return (about(op).traits & Operation::opens_block) != 0; }
constexpr bool gives_up_reference(Op op) {
  return (about(op).traits & Operation::gives_up_reference) != 0;
}
constexpr bool has_key(Op op) { return has_owner(op) && about(op).has(Field::key); }
constexpr bool has_slot(Op op) { return !has_owner(op) && about(op).has(Field::key); }
constexpr bool gives_object(Op op) { return about(op).result == Result::object; }
constexpr bool has_rounds(Op op) { return op == Op::repeat || op == Op::churn; }
constexpr std::string_view trace_word(Op op) { return makes_object(op) ? "new" : about(op).word; }

/// The object, value or other object of a Call or a Command.
template <class Operands> constexpr auto &object_in(Operands &operands, Field field) {
  if (field == Field::object) {
    return operands.object;
  }
  return field == Field::value ? operands.value : operands.other;
}

} // namespace assoc::kit
