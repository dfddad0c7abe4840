#include "generate_bulk.hpp"

namespace assoc::kit {

Command Bulk::set(Key key) const {
  Command command = set_;
  command.key = key;
  return command;
}

Command Bulk::set_nil(Key key) const { return {.op = Op::set, .object = set_.object, .key = key}; }
Command Bulk::get(Key key) const { return {.op = Op::get, .object = set_.object, .key = key}; }

void Bulk::repeat(std::uint32_t rounds, const std::vector<Command> &body) {
  commands_.push_back({.op = Op::repeat, .rounds = rounds});
  commands_.insert(commands_.end(), body.begin(), body.end());
  commands_.push_back({.op = Op::end});
}

std::uint32_t Bulk::many() { return random_.between(3, random_.one_in(4) ? 150 : 24); }

void Bulk::many_keys(std::uint64_t first_key) {
  const Key kept{Key::Kind::per_round, first_key};
  const Key churned{Key::Kind::per_round, first_key + 1};
  const std::uint32_t rounds = many();
  repeat(rounds, {set(kept)});
  if (random_.one_in(2)) {
    const std::uint32_t churns = 4 * many();
    random_.one_in(2) ? repeat(churns, {set(churned), set_nil(churned)})
                      : repeat(rounds, {set_nil(kept), set(churned)});
  }
  if (random_.one_in(2)) {
    repeat(random_.between(rounds / 2, rounds), {set_nil(kept)});
  }
  repeat(rounds, {get(kept), get(churned)});
}

void Bulk::scattered_keys() {
  std::vector<Key> keys(random_.between(12, 32));
  for (Key &key : keys) {
    key = {Key::Kind::literal, 8 * std::uint64_t{random_.below(1 << 24)}};
    commands_.push_back(set(key));
  }
  for (std::uint32_t left = random_.below(4); left > 0; --left) {
    commands_.push_back(set_nil(random_.pick(keys)));
  }
  for (const Key key : keys) {
    commands_.push_back(get(key));
  }
}

void Bulk::crowd(std::uint64_t second_key) {
  std::vector<Command> member{{.op = Op::make, .object = set_.object}, set_};
  if (random_.one_in(2)) {
    member.push_back(set({Key::Kind::named, second_key}));
  }
  member.push_back(get(set_.key));
  repeat(many(), member);
  if (random_.one_in(2)) {
    member.back() = {.op = Op::release, .object = set_.object};
    repeat(many(), member);
  }
}

} // namespace assoc::kit
