#include "plain_host.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace assoc::kit {
namespace {

constexpr std::uintptr_t first_address = 0x100000;
constexpr std::uintptr_t stride = 48;

/// Null marks the start of each pool.
thread_local std::vector<void *> autoreleased;

} // namespace

void *PlainHost::address_of(Id id) const {
  return id == nil ? nullptr
                   : reinterpret_cast<void *>(first_address + (stride * objects_[id].home));
}

Reply PlainHost::id_at(const void *address) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - first_address;
  const bool known = offset % stride == 0 && offset / stride < objects_.size();
  if (address == nullptr) {
    return nil;
  }
  return known ? objects_[offset / stride].occupant : unknown_object;
}

PlainHost::Object &PlainHost::object_at(const void *address) {
  const Reply id = id_at(address);
  if (id <= 0) {
    std::ignore = std::fputs("the store gave its host a pointer that is no object\n", stderr);
    std::abort();
  }
  return objects_[static_cast<Id>(id)];
}

PlainHost::Object &PlainHost::make(Id id, Id at) {
  objects_.push_back({.home = at == nil ? id : objects_[at].home});
  objects_[objects_[id].home].occupant = id;
  return objects_[id];
}

Reply PlainHost::call(const Call &call) {
  switch (call.op) {
  case Op::reset:
    objects_.assign(1, {});
    break;
  case Op::make:
    make(call.object, call.other).its_class = call.value;
    break;
  case Op::make_class:
    make(call.object, nil).immortal = true;
    objects_[call.object].forbids_instances =
        call.forbids || objects_[call.value].forbids_instances;
    break;
  case Op::make_metaclass:
    objects_[call.value].metaclass = call.object;
    [[fallthrough]];
  case Op::make_tagged:
    make(call.object, nil).immortal = true;
    break;
  case Op::retain:
    retain(address_of(call.object));
    break;
  case Op::release:
    release(address_of(call.object));
    break;
  case Op::push:
    autoreleased.push_back(nullptr);
    break;
  case Op::pop:
    pop();
    break;
  case Op::reclass:
    objects_[call.object].its_class = call.value;
    break;
  case Op::dispose:
    dispose(call.object);
    break;
  case Op::autorelease:
    autorelease(address_of(call.object));
    break;
  case Op::address:
    return reinterpret_cast<std::intptr_t>(address_of(call.object));
  default:
    std::abort();
  }
  return 0;
}

void PlainHost::pop() {
  while (void *address = autoreleased.back()) {
    autoreleased.pop_back();
    release(address);
  }
  autoreleased.pop_back();
}

void PlainHost::dispose(Id id) {
  // The metaclass's values may give the class new entries, which marks it again.
  do {
    dealloc_associations_(address_of(id));
    objects_[id].marked = false;
    dealloc_associations_(address_of(objects_[id].metaclass));
  } while (objects_[id].marked);
}

void PlainHost::retain(void *address) {
  __atomic_fetch_add(&object_at(address).references, 1, __ATOMIC_RELAXED);
}

void PlainHost::release(void *address) {
  Object &object = object_at(address);
  const auto id = static_cast<Id>(id_at(address));
  const std::int32_t before = __atomic_fetch_sub(&object.references, 1, __ATOMIC_ACQ_REL);
  if (before <= dead && __atomic_load_n(&object.freed, __ATOMIC_RELAXED)) {
    port_.report(Callback::dying, id); // A real object would die a second time here.
  }
  if (before != 1 || object.immortal) {
    return;
  }
  __atomic_fetch_add(&object.references, dead, __ATOMIC_RELAXED);
  // A hook may make objects, after which `object` dangles.
  port_.report(Callback::dying, id);
  port_.report(Callback::destruct, id);
  dealloc_associations_(address);
  __atomic_store_n(&objects_[id].freed, true, __ATOMIC_RELAXED);
  port_.report(Callback::freed, id);
}

void PlainHost::autorelease(void *address) { autoreleased.push_back(address); }

void *PlainHost::copy(void *address) {
  const Id copy = port_.report(Callback::copy, id_at(address));
  if (copy == objects_.size()) {
    make(copy, nil);
  } else if (copy != nil) {
    retain(address);
  }
  return address_of(copy);
}

void PlainHost::mark(void *address) {
  __atomic_store_n(&object_at(address).marked, true, __ATOMIC_RELAXED);
}

bool PlainHost::is_marked(void *address) {
  return __atomic_load_n(&object_at(address).marked, __ATOMIC_RELAXED);
}

void PlainHost::notice(void *address) { port_.report(Callback::notice, id_at(address)); }

bool PlainHost::forbids(void *address) {
  return objects_[object_at(address).its_class].forbids_instances;
}

} // namespace assoc::kit
