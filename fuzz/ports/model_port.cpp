#include "model_port.hpp"

#include "perform.hpp"

#include <utility>

namespace assoc {

Capabilities ModelPort::capabilities() const {
  return Capabilities::all().without(Capabilities::parse("threads"));
}

Reply ModelPort::call(const Call &call) {
  if (call.op == Op::reset) {
    model_ = model::Model(*this);
  } else if (call.op == Op::list) {
    for (const model::Key key : model_.list(call.object)) {
      report(Callback::listed, key);
    }
  }
  return perform(model_, call);
}

Id ModelPort::take_next(std::vector<Id> &batch, std::size_t first_new) {
  if (choose) {
    std::swap(batch[choose(batch)], batch.back());
  }
  return Program::take_next(batch, first_new);
}

} // namespace assoc
