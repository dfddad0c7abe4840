#include "dense_port.hpp"

#include "plain_host.hpp"
#include "store_calls.hpp"

#include <assoc/store.hpp>

namespace assoc {
namespace {

class DensePort final : public Port {
public:
  [[nodiscard]] Capabilities capabilities() const override {
    return Capabilities::all().without(Capabilities::parse("weak"));
  }

  Reply call(const Call &call) override {
    if (has_owner(call.op)) {
      return call_store(store_, host_, *this, call);
    }
    host_.call(call);
    return 0;
  }

private:
  PlainHost host_{*this, [this](void *owner) { store_.dealloc(owner); }};
  Store<PlainHost &> store_{host_};
};

} // namespace

std::unique_ptr<Port> open_dense_port() { return std::make_unique<DensePort>(); }

} // namespace assoc
