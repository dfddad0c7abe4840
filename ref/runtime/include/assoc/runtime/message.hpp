#pragma once

#include <assoc/runtime/class.hpp>
#include <assoc/runtime/object.hpp>
#include <assoc/runtime/selector.hpp>

#include <array>
#include <span>

namespace assoc::runtime {

namespace detail {

/// Realises and initialises the class, searches it and its superclasses, and fills its cache.
const InstalledMethod &look_up(Class *start, Selector selector);

inline Id invoke(Class *start, Id receiver, Selector selector, std::span<const Id> arguments) {
  const InstalledMethod *method = nullptr;
  if (const Class::Writable *rw = start->rw.load(std::memory_order_acquire)) [[likely]] {
    method = rw->cache[selector->number % rw->cache.size()].load(std::memory_order_acquire);
  }
  if (method == nullptr || method->selector != selector) [[unlikely]] {
    method = &look_up(start, selector);
  }
  return method->body({receiver, selector, arguments, method->its_class});
}

} // namespace detail

/// A message to nil gives nil.
template <class... Arguments>
Id send(Id receiver, Selector selector, const Arguments &...arguments) {
  const std::array<Id, sizeof...(arguments)> list{static_cast<Id>(arguments)...};
  return receiver == nullptr ? nullptr
                             : detail::invoke(class_of(receiver), receiver, selector, list);
}

/// Passes the message that a method is handling on to its class's superclass.
Id send_super(const Message &message);

} // namespace assoc::runtime
