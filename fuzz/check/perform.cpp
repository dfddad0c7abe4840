#include "perform.hpp"

#include "operations.hpp"

namespace assoc::kit {
namespace {

Reply reply_for(model::Outcome outcome, Reply if_done = 0) {
  if (outcome == model::Outcome::done) {
    return if_done;
  }
  return outcome == model::Outcome::refused ? refused : mismatch;
}

Id as_object(Reply reply) { return reply > 0 && reply <= UINT32_MAX ? Id(reply) : nil; }

} // namespace

Reply perform(model::Model &model, const Call &call, std::vector<model::Key> &listed) {
  Id created = nil;
  // clang-format off
  switch (call.op) {
  case Op::set: return reply_for(model.set(call.object, call.key, call.value, call.policy));
  case Op::get: return model.get(call.object, call.key);
  case Op::get_retained: return model.get_retained(call.object, call.key);
  case Op::load: return model.load_weak(call.key);
  case Op::cas:
    return reply_for(model.compare_and_set(call.object, call.key, call.other, call.value, call.policy));
  case Op::create: {
    const auto outcome = model.get_or_create(call.object, call.key, call.value, call.policy, created);
    return reply_for(outcome, created);
  }
  case Op::list: listed = model.list(call.object); break;
  case Op::remove: model.remove(call.object); break;
  case Op::make: model.make(call.value, call.other); break;
  case Op::make_tagged: model.make_tagged(); break;
  case Op::make_class: model.make_class(call.value, call.forbids); break;
  case Op::make_metaclass: model.make_metaclass(call.value); break;
  case Op::reclass: model.change_class(call.object, call.value); break;
  case Op::dispose: model.dispose(call.object); break;
  case Op::address: model.use_address_as_key(call.object); break;
  case Op::retain: model.retain(call.object); break;
  case Op::release: model.release(call.object); break;
  case Op::autorelease: model.autorelease(call.object); break;
  case Op::push: model.push(); break;
  case Op::pop: model.pop(); break;
  case Op::weak: model.store_weak(call.key, call.object); break;
  case Op::copy_weak: model.copy_weak(call.key, call.source); break;
  case Op::move_weak: model.move_weak(call.key, call.source); break;
  case Op::destroy_weak: model.destroy_weak(call.key); break;
  default: break;
  }
  // clang-format on
  return 0;
}

bool reply_fits(const model::Model &model, const Call &call, Reply seen, Reply wanted,
                bool reports_refusals) {
  if (seen == wanted || about(call.op).result == Result::address) {
    return true;
  }
  if (wanted == refused) {
    return seen == 0 && !reports_refusals;
  }
  // A language with no addresses gives the freed object's own id, whatever has come after it.
  return has_owner(call.op) && gives_object(call.op) && as_object(seen) != nil &&
         model.addresses().same(as_object(seen), as_object(wanted)) &&
         model.object(as_object(seen)).life == Life::freed &&
         model.entry(call.object, call.key).value == as_object(seen);
}

Id heir_shown_by(const Call &call, Reply reply) {
  if (gives_object(call.op)) {
    return as_object(reply);
  }
  return reply == 0 ? call.other : nil;
}

} // namespace assoc::kit
