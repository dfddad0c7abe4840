#include "dense_port.hpp"

#include "plain_host.hpp"
#include "store_calls.hpp"

#include <assoc/store.hpp>

namespace assoc::kit {
namespace {

class DensePort final : public Port {
public:
  [[nodiscard]] Capabilities capabilities() const override {
    return Capabilities::all().without(
        {Capability::weak, Capability::weak_copy, Capability::weak_move, Capability::weak_destroy});
  }

  Reply call(const Call &call) override {
    if (has_owner(call.op)) {
      return call_store(store_, host_, *this, call);
    }
    return host_.call(call);
  }

private:
  PlainHost host_{*this, [this](void *owner) { store_.dealloc(owner); }};
  Store<PlainHost &> store_{host_};
};

} // namespace

std::unique_ptr<Port> open_dense_port() { return std::make_unique<DensePort>(); }

} // namespace assoc::kit
