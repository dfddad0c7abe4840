#include "situations.hpp"

#include <utility>

namespace assoc {

using enum Rule;
using model::Life;

Situations::Situations(const model::Model &model, Id objects) : model_(model), facts_(objects) {
  frames_.reserve(16);
  notes_.reserve(8 * std::size_t{objects});
}

void Situations::note(Rule rule, Id owner, Id value) {
  // What the driver does at the end is the doing of whichever command made the object.
  const std::uint32_t command = frames_.back().command;
  notes_.push_back(
      {rule, owner, value, command == Event::no_command ? facts_[owner].made_at : command});
}

void Situations::count(const Call &call, int change) {
  facts_[call.object].sets += stores_value(call.op) ? change : 0;
  facts_[call.object].removes += call.op == Op::remove ? change : 0;
}

void Situations::call(const Event &event) {
  const Call &call = event.call;
  frames_.push_back({call, event.command, std::nullopt});
  if (!has_owner(call.op)) {
    note_other(call);
  } else if (call.object == nil) {
    note(call.value == nil ? OWNER_1 : REFUSE_1, nil, call.value);
  } else {
    if (stores_value(call.op)) {
      note_store(call);
    }
    if (call.op == Op::get || call.op == Op::create) {
      note_get(call);
    }
    note_owner(call);
    note_reentry(call);
  }
  count(call, 1);
}

void Situations::reply() {
  count(frames_.back().call, -1);
  frames_.pop_back();
}

void Situations::note_owner(const Call &call) {
  const Id owner = call.object;
  const auto note_if = [&](bool applies, Rule rule) {
    if (applies) {
      note(rule, owner, call.value);
    }
  };
  const Facts &facts = facts_[owner];
  const std::size_t keys = model_.object(owner).entries.size();
  note_if(call.op == Op::remove && keys > 0, REMOVE_1);
  note_if(call.op == Op::list, EXTRA_3);
  note_if(facts.donor != nil, DEALLOC_8);
  note_if(facts.made_by == Op::make_class || facts.made_by == Op::make_metaclass, OWNER_3);
  note_if(facts.made_by == Op::make_tagged || facts_[call.value].made_by == Op::make_tagged,
          OWNER_4);
  note_if(keys + (call.value != nil ? 1 : 0) > 10, KEY_2);
  // Hash tables take their markers from the top of the address space, 32-bit ones included.
  note_if(has_key(call.op) && call.key == 0, KEY_1);
  note_if(has_key(call.op) && static_cast<std::uint32_t>(call.key) >= 0xffff0000, KEY_3);
}

void Situations::note_reentry(const Call &call) {
  const Id owner = call.object;
  const Facts &facts = facts_[owner];
  const bool changes = call.op != Op::get && call.op != Op::list;
  const bool first = call.value != nil && model_.object(owner).entries.empty();
  if (facts.sets > 0) {
    note(changes ? SET_7 : SET_6, owner, call.value);
  }
  if (facts.removes > 0) {
    note(changes ? REMOVE_3 : REMOVE_2, owner, call.value);
  }
  if (facts.phase == Phase::body) {
    note(first ? DEALLOC_5 : DEALLOC_2, owner, call.value);
  } else if (facts.phase == Phase::destructor && first) {
    note(DEALLOC_6, owner, call.value);
  } else if (facts.phase == Phase::teardown) {
    note(call.value != nil ? DEALLOC_7 : DEALLOC_4, owner, call.value);
  }
  if (frames_.size() > 1) {
    const Frame &outer = frames_[frames_.size() - 2];
    if (outer.inside) {
      note(outer.inside == Callback::copy ? SET_8 : NOTICE_2, outer.call.object, owner);
    }
  }
}

void Situations::note_store(const Call &call) {
  const Id owner = call.object;
  const model::Entry old = model_.entry(owner, call.key);
  if (model_.forbids(owner) || !model::Model::is_known(call.policy)) {
    note(model_.forbids(owner) ? REFUSE_2 : REFUSE_3, owner, call.value);
  } else if (call.value == nil) {
    note(SET_9, owner, old.value);
  } else {
    const bool assigns = policy::base(call.policy) == policy::assign;
    const Rule holding = policy::copies(call.policy) ? SET_3 : SET_2;
    note(assigns ? SET_1 : holding, owner, call.value);
    if (old.value != nil) {
      note(old.value == call.value && old.holds && !assigns ? SET_5 : SET_4, owner, old.value);
    }
  }
  if (policy::is_system(call.policy)) {
    note(SYSTEM_1, owner, call.value);
  }
  if (facts_[owner].notice_hook) {
    note(NOTICE_1, owner, call.value);
  }
  if (call.op != Op::set) {
    note(call.op == Op::cas ? EXTRA_1 : EXTRA_2, owner, call.value);
  }
}

void Situations::note_get(const Call &call) {
  const model::Entry entry = model_.entry(call.object, call.key);
  if (entry.value != nil) {
    note(entry.atomic ? GET_3 : GET_4, call.object, entry.value);
  }
  note(entry.value != nil ? GET_1 : GET_2, call.object, entry.value);
  if (entry.value != nil && model_.object(entry.value).life == Life::freed) {
    note(SET_1, call.object, entry.value);
  }
}

void Situations::note_other(const Call &call) {
  const Id id = call.object;
  if (makes_object(call.op)) {
    facts_[id].made_by = call.op;
    facts_[id].made_at = frames_.back().command;
    facts_[id].parent = call.value;
    facts_[id].donor = call.other;
  } else if ((call.op == Op::retain || call.op == Op::release) &&
             facts_[id].phase != Phase::alive) {
    note(OBJECT_2, id);
  } else if (call.op == Op::reclass) {
    facts_[id].parent = call.value;
    note(OWNER_2, id);
  } else if (call.op == Op::dispose) {
    for (const Id disposed : {id, model_.object(id).metaclass}) {
      if (!model_.object(disposed).entries.empty()) {
        note(OWNER_5, disposed);
      }
      if (disposed != nil) {
        teardown(disposed);
      }
    }
  } else if (call.op == Op::weak) {
    note(facts_[id].phase == Phase::alive ? WEAK_1 : WEAK_3, id);
  } else if (call.op == Op::load) {
    const Id target = model_.weak_target(call.key);
    note(facts_[target].phase == Phase::alive ? WEAK_1 : WEAK_2, target);
  }
}

void Situations::armed(const Event &event) {
  Facts &facts = facts_[event.call.object];
  if (event.number == int(Callback::destruct)) {
    facts.destruct_hook = event.command;
    if (facts.phase == Phase::teardown) { // Too late to run, unless the port has the order wrong.
      notes_.push_back({DEALLOC_3, event.call.object, nil, event.command});
    }
  } else if (event.number == int(Callback::notice)) {
    facts.notice_hook = event.command;
  }
}

bool Situations::disarm(Callback callback, Id id) {
  auto &hook = callback == Callback::destruct ? facts_[id].destruct_hook : facts_[id].notice_hook;
  return std::exchange(hook, std::nullopt).has_value();
}

void Situations::dying(Id id) {
  const Frame outer = frames_.back();
  note(OBJECT_1, nil, id);
  if (outer.call.op != Op::release && outer.call.op != Op::pop) {
    note(OBJECT_3, outer.call.object, id);
  }
  frames_.push_back({{.op = Op::end, .object = id}, outer.command, std::nullopt});
  facts_[id].phase = Phase::body;
}

void Situations::destruct(Id id) {
  facts_[id].phase = Phase::destructor;
  if (const auto hook = facts_[id].destruct_hook; hook && !model_.object(id).entries.empty()) {
    notes_.push_back({DEALLOC_3, id, nil, *hook});
  }
}

void Situations::teardown(Id id) {
  facts_[id].phase = Phase::teardown;
  if (facts_[id].sets + facts_[id].removes > 0) {
    note(SET_11, id);
  }
  for (const auto &[key, entry] : model_.object(id).entries) {
    if (entry.system && entry.holds) {
      note(SYSTEM_2, id, entry.value);
    }
  }
}

void Situations::freed() { frames_.pop_back(); }

void Situations::batch_release(Id value) {
  const Call &call = frames_.back().call;
  if (call.op != Op::pop) {
    note(call.op == Op::remove ? REMOVE_1 : DEALLOC_1, call.object, value);
  }
}

void Situations::enter(Callback callback) {
  frames_.back().inside = callback;
  count(frames_.back().call, -1);
}

void Situations::leave() {
  frames_.back().inside.reset();
  count(frames_.back().call, 1);
}

void Situations::copied(Id original, Id copy) {
  note(copy == nil || copy == original ? SET_10 : SET_3, frames_.back().call.object, copy);
}

Rule Situations::summarise(const Scope &scope, Verdict &verdict) const {
  Rule first_waived = none;
  for (const Note &note : notes_) {
    verdict.exercised.add(note.rule);
    // Where GET-4 is waived the checker follows either choice, so it excuses nothing.
    if (scope.waived.has(note.rule) && note.rule != GET_4) {
      first_waived = first_waived == none ? note.rule : first_waived;
      verdict.outside_scope.push_back(note.command);
    }
  }
  return first_waived;
}

} // namespace assoc
