// Each ivar is one word: a Weak, or else an Id.
#include "internal.hpp"

#include <assoc/runtime/weak.hpp>

#include <algorithm>

namespace assoc::runtime {
namespace {

static_assert(sizeof(Weak) == sizeof(void *));

template <class Slot> Slot *slot_of(Id object, const Class::PlacedIvar &ivar) {
  return reinterpret_cast<Slot *>(reinterpret_cast<std::byte *>(object) + ivar.offset);
}

const Class::PlacedIvar &find_ivar(Id object, std::string_view name) {
  const Class *its_class = class_of(object);
  // The root metaclass inherits from the root class, but a class object has none of its ivars.
  const bool has_ivars = has_header(object) && !its_class->is_metaclass();
  for (const Class *each = its_class; has_ivars && each != nullptr; each = each->ro.superclass) {
    if (const auto found = std::ranges::find(each->ro.ivars, name, &Ivar::name);
        found != each->ro.ivars.end()) {
      return *found;
    }
  }
  throw Error((its_class == nullptr ? "nil" : its_class->ro.name) + " has no ivar " +
              std::string(name));
}

} // namespace

void construct_ivars(Id object, const Class *its_class) {
  for (; its_class != nullptr; its_class = its_class->ro.superclass) {
    for (const Class::PlacedIvar &ivar : its_class->ro.ivars) {
      if (ivar.ownership == Ownership::weak) {
        std::construct_at(slot_of<Weak>(object, ivar));
      } else {
        *slot_of<Id>(object, ivar) = nullptr;
      }
    }
  }
}

bool clear_ivars(Id object, const Class *its_class) {
  bool released = false;
  for (const Class::PlacedIvar &ivar : its_class->ro.ivars) {
    released |= exchange_ivar(object, ivar, nullptr) != nullptr;
  }
  return released;
}

Id peek_ivar(Id object, const Class::PlacedIvar &ivar) { return *slot_of<Id>(object, ivar); }

Ref load_ivar(Id object, const Class::PlacedIvar &ivar) {
  return ivar.ownership == Ownership::weak ? slot_of<Weak>(object, ivar)->load()
                                           : Ref(peek_ivar(object, ivar));
}

Ref exchange_ivar(Id object, const Class::PlacedIvar &ivar, Id value) {
  if (ivar.ownership == Ownership::weak) {
    slot_of<Weak>(object, ivar)->store(value);
    return {};
  }
  if (ivar.ownership == Ownership::assign) {
    *slot_of<Id>(object, ivar) = value;
    return {};
  }
  return Ref::adopt(std::exchange(*slot_of<Id>(object, ivar), retain(value)));
}

Ref get_ivar(Id object, std::string_view name) {
  return load_ivar(object, find_ivar(object, name));
}

void set_ivar(Id object, std::string_view name, Id value) {
  const Class::PlacedIvar &ivar = find_ivar(object, name);
  exchange_ivar(object, ivar, ivar.ownership == Ownership::copy ? copy(value) : Ref(value));
}

} // namespace assoc::runtime
