#include "model_port.hpp"

#include "perform.hpp"

#include <utility>

namespace assoc::kit {

Reply ModelPort::call(const Call &call) {
  if (call.op == Op::reset) {
    model_ = model::Model(*this, capabilities_.has(Capability::pools));
  }
  std::vector<model::Key> listed;
  const Reply reply = perform(model_, call, listed);
  for (const model::Key key : listed) {
    report(Callback::listed, key);
  }
  // Any number will do that objects at one address share, and that no other key is.
  return call.op == Op::address ? 0x70000000 + (48 * Reply{model_.addresses().name_of(call.object)})
                                : reply;
}

Id ModelPort::take_next(std::vector<Id> &batch, std::size_t first_new) {
  if (choose) {
    std::swap(batch[choose(batch)], batch.back());
  }
  return Program::take_next(batch, first_new);
}

} // namespace assoc::kit
