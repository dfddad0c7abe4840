#include "library_port.hpp"

#include "input_error.hpp"

#include <assoc/port.h>
#include <fmt/format.h>

#include <dlfcn.h>

namespace assoc::kit {
namespace {

class LibraryPort final : public Port {
public:
  explicit LibraryPort(decltype(assoc_port_open) *open) {
    current = this;
    port_ = open([](std::uint32_t event, std::uint64_t subject) {
      return current->report(event > ASSOC_EVENT_LISTED ? Callback::unknown : Callback(event),
                             subject);
    });
    if (port_ == nullptr) {
      throw InputError("the port could not start: its assoc_port_open gave null");
    }
    const bool has_names = port_->version == ASSOC_PORT_VERSION && port_->capabilities != nullptr;
    capabilities_ = accept_handshake(port_->version, has_names ? port_->capabilities : "");
    capabilities_.add(Capability::library);
  }

  [[nodiscard]] Capabilities capabilities() const override { return capabilities_; }

  Reply call(const Call &call) override {
    const assoc_call plain{static_cast<std::uint32_t>(call.op),
                           call.object,
                           call.value,
                           call.other,
                           call.key,
                           call.op == Op::make_class ? std::uint64_t{call.forbids} : call.policy,
                           call.source};
    return port_->call(&plain);
  }

private:
  static inline LibraryPort *current = nullptr;
  const assoc_port *port_ = nullptr;
  Capabilities capabilities_;
};

} // namespace

std::unique_ptr<Port> open_linked_port(const assoc_port *(*open)(assoc_report)) {
  return std::make_unique<LibraryPort>(open);
}

std::unique_ptr<Port> open_library_port(const std::string &path) {
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *open = library == nullptr ? nullptr : dlsym(library, "assoc_port_open");
  if (open == nullptr) {
    throw InputError(fmt::format("cannot load the port: {}", dlerror()));
  }
  return open_linked_port(reinterpret_cast<decltype(assoc_port_open) *>(open));
}

} // namespace assoc::kit
