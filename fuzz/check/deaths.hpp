#pragma once

#include "transcript.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace assoc::kit {

/// The ledger of a run: where each object was made, began to die, and was freed.
class Deaths {
public:
  static constexpr std::size_t never = SIZE_MAX;

  explicit Deaths(std::span<const Event> events);

  [[nodiscard]] std::size_t dying_at(Id id) const { return lives_[id].dying_at; }
  /// If the run ended early, deaths under way count as ending after it, innermost first.
  [[nodiscard]] std::size_t freed_at(Id id) const { return lives_[id].freed_at; }
  [[nodiscard]] std::uint32_t made_by(Id id) const { return lives_[id].command; }
  [[nodiscard]] Id end() const { return static_cast<Id>(lives_.size()); }

  /// An object that was never freed. The driver lets go of everything, so that needs no model.
  [[nodiscard]] std::optional<Id> leak() const;

private:
  struct Life {
    std::size_t dying_at = never;
    std::size_t freed_at = never;
    std::uint32_t command = Event::no_command;
    bool mortal = false;
  };
  std::vector<Life> lives_;
  std::size_t events_ = 0;
};

/// For each call, by position: where the pool that is current at that call can next release
/// anything, or Deaths::never.
std::vector<std::size_t> next_drains(std::span<const Event> events);

} // namespace assoc::kit
