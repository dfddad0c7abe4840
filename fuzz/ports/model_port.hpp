#pragma once

#include "model.hpp"
#include "port.hpp"

#include <cstddef>
#include <functional>

namespace assoc::kit {

class ModelPort final : public Port, model::Program {
public:
  /// It can have threads only if they run one after another.
  explicit ModelPort(Capabilities capabilities = Capabilities::all().without({Capability::threads}))
      : capabilities_(capabilities) {}

  [[nodiscard]] Capabilities capabilities() const override { return capabilities_; }
  Reply call(const Call &call) override;

  /// If set, picks which of a batch's values is released next.
  std::function<std::size_t(const std::vector<Id> &batch)> choose;

private:
  void dying(Id id) override { report(Callback::dying, id); }
  void destruct(Id id) override { report(Callback::destruct, id); }
  void freed(Id id) override { report(Callback::freed, id); }
  void notice(Id id) override { report(Callback::notice, id); }
  Id copy(Id id) override { return report(Callback::copy, id); }
  Id take_next(std::vector<Id> &batch, std::size_t first_new) override;

  Capabilities capabilities_;
  model::Model model_{*this};
};

} // namespace assoc::kit
