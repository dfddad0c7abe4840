#include "perform.hpp"

namespace assoc {
namespace {

Reply reply_for(model::Outcome outcome, Reply if_done = 0) {
  if (outcome == model::Outcome::done) {
    return if_done;
  }
  return outcome == model::Outcome::refused ? refused : mismatch;
}

} // namespace

Reply perform(model::Model &model, const Call &call) {
  switch (call.op) {
  case Op::set:
    return reply_for(model.set(call.object, call.key, call.value, call.policy));
  case Op::get:
    return model.get(call.object, call.key);
  case Op::cas:
    return reply_for(
        model.compare_and_set(call.object, call.key, call.other, call.value, call.policy));
  case Op::create: {
    Id result = nil;
    const auto outcome =
        model.get_or_create(call.object, call.key, call.value, call.policy, result);
    return reply_for(outcome, result);
  }
  case Op::load:
    return model.load_weak(call.key);
  case Op::make:
    model.make(call.object, call.value);
    break;
  case Op::retain:
    model.retain(call.object);
    break;
  case Op::release:
    model.release(call.object);
    break;
  case Op::remove:
    model.remove(call.object);
    break;
  case Op::push:
    model.push();
    break;
  case Op::pop:
    model.pop();
    break;
  case Op::make_tagged:
    model.make_tagged(call.object);
    break;
  case Op::make_class:
    model.make_class(call.object, call.value, call.policy != 0);
    break;
  case Op::make_metaclass:
    model.make_metaclass(call.object, call.value);
    break;
  case Op::reclass:
    model.change_class(call.object, call.value);
    break;
  case Op::dispose:
    model.dispose(call.object);
    break;
  case Op::weak:
    model.store_weak(call.key, call.object);
    break;
  default:
    break;
  }
  return 0;
}

} // namespace assoc
