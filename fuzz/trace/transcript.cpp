#include "transcript.hpp"

#include <algorithm>
#include <utility>

namespace assoc::kit {

using Kind = Event::Kind;

Kind kind_of(Callback callback) {
  switch (callback) {
  case Callback::dying:
    return Kind::dying;
  case Callback::destruct:
    return Kind::destruct;
  case Callback::copy:
    return Kind::copy;
  case Callback::notice:
    return Kind::notice;
  case Callback::freed:
    return Kind::freed;
  case Callback::listed:
    return Kind::listed;
  default:
    return Kind::blank;
  }
}

void Transcript::clear() {
  written_ = std::max(written_, events().size());
  truncate(0);
  stop_ = Stop::none;
  detail_[0] = '\0';
}

void Transcript::begin_race() {
  for (; written_ > count(); --written_) {
    storage_[written_ - 1].kind = Kind::blank;
  }
}

// Relaxed, with fences, so that ThreadSanitizer sees no ordering that the port does not supply.
void Transcript::add_racing(Event event) {
  const auto fence = [] {
#ifdef __x86_64__
    std::atomic_signal_fence(std::memory_order_seq_cst);
#else
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
  };
  fence();
  const std::size_t index = count_.fetch_add(1, std::memory_order_relaxed);
  if (index < storage_.size()) {
    const Kind kind = std::exchange(event.kind, Kind::blank);
    storage_[index] = event;
    fence();
    storage_[index].kind = kind;
  }
}

void Transcript::stop(Stop reason, std::string_view detail) {
  if (stop_ == Stop::none) {
    stop_ = reason;
    detail_[detail.copy(detail_.data(), detail_.size() - 1)] = '\0';
  }
}

std::uint64_t fingerprint(std::span<const Event> events) {
  std::uint64_t hash = 0;
  for (const Event &event : events) {
    if (event.kind != Kind::preempted) {
      hash = mix(hash, (std::uint64_t{event.call.object} << 16) | (event.thread << 8U) |
                           static_cast<unsigned>(event.kind));
      hash = mix(hash, static_cast<std::uint64_t>(event.number) ^ event.call.key);
    }
  }
  return hash;
}

} // namespace assoc::kit
