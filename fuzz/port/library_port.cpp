#include "library_port.hpp"

#include "input_error.hpp"

#include <assoc/port.h>
#include <fmt/format.h>

#include <algorithm>

#include <dlfcn.h>

namespace assoc {
namespace {

static_assert(ASSOC_OP_POP == int(Op::pop) && ASSOC_OP_LIST == int(Op::list));
static_assert(ASSOC_EVENT_FREED == int(Callback::freed) &&
              ASSOC_EVENT_LISTED == int(Callback::listed));
static_assert(ASSOC_REPLY_REFUSED == refused && ASSOC_REPLY_MISMATCH == mismatch &&
              ASSOC_REPLY_UNKNOWN == unknown_object);

class LibraryPort final : public Port {
public:
  explicit LibraryPort(decltype(assoc_port_open) *open) {
    current = this;
    port_ = open([](std::uint32_t event, std::uint64_t subject) {
      return current->report(static_cast<Callback>(std::min(event, 255U)), subject);
    });
    if (port_ == nullptr) {
      throw InputError("the port's assoc_port_open returned null");
    }
    const bool has_names = port_->version == ASSOC_PORT_VERSION && port_->capabilities != nullptr;
    capabilities_ = accept_handshake(port_->version, has_names ? port_->capabilities : "");
  }

  [[nodiscard]] Capabilities capabilities() const override { return capabilities_; }

  Reply call(const Call &call) override {
    const assoc_call plain{static_cast<std::uint32_t>(call.op),
                           call.object,
                           call.value,
                           call.other,
                           call.key,
                           call.policy};
    return port_->call(&plain);
  }

private:
  static inline LibraryPort *current = nullptr;
  const assoc_port *port_ = nullptr;
  Capabilities capabilities_;
};

} // namespace

std::unique_ptr<Port> open_library_port(const std::string &path) {
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *open = library == nullptr ? nullptr : dlsym(library, "assoc_port_open");
  if (open == nullptr) {
    throw InputError(fmt::format("cannot load the port: {}", dlerror()));
  }
  return std::make_unique<LibraryPort>(reinterpret_cast<decltype(assoc_port_open) *>(open));
}

} // namespace assoc
