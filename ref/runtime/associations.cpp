#include "internal.hpp"

#include <assoc/runtime/associations.hpp>
#include <assoc/runtime/message.hpp>
#include <assoc/runtime/pool.hpp>
#include <assoc/runtime/store.hpp>

#include <memory>

namespace assoc::runtime {
namespace {

Policy policy_for(const Property &property) {
  if (property.ownership == Ownership::assign) {
    return Policy::assign;
  }
  if (property.ownership == Ownership::copy) {
    return property.atomic ? Policy::copy : Policy::copy_nonatomic;
  }
  return property.atomic ? Policy::retain : Policy::retain_nonatomic;
}

Class *box_class() {
  static Class *const box = find_class("WeakBox");
  return box;
}

} // namespace

Store<ObjectHost> &store() { return forever<Store<ObjectHost>>(); }

void ObjectHost::autorelease(void *object) {
  runtime::autorelease(Ref::adopt(static_cast<Id>(object)));
}

void ObjectHost::mark(void *owner) {
  if (!is_marked(owner)) {
    static_cast<Id>(owner)->state.fetch_or(Object::has_associations, std::memory_order_relaxed);
  }
}

void ObjectHost::notice(void *owner) {
  static const Selector note = selector("noteAssociatedObjects");
  send(static_cast<Id>(owner), note);
}

void release_associations(Id dying) { store().dealloc(dying); }

void clear_association_flag(Id owner) { owner->state &= ~Object::has_associations; }

void set_associated(Id owner, const void *key, Id value, Policy policy) {
  const Status status = store().set(owner, key, value, policy);
  if (status == Status::out_of_memory) {
    throw std::bad_alloc();
  }
  if (status != Status::ok) {
    throw Error("cannot set an association on " +
                (owner == nullptr ? "nil" : class_of(owner)->ro.name) + ": " + describe(status));
  }
}

Id get_associated(Id owner, const void *key) { return static_cast<Id>(store().get(owner, key)); }

void remove_associated(Id owner) { store().remove_all(owner); }

void set_weak_associated(Id owner, const void *key, Id value) {
  Ref box;
  if (value != nullptr) {
    box = make(box_class());
    set_ivar(box, "target", value);
  }
  set_associated(owner, key, box, Policy::retain);
}

Ref get_weak_associated(Id owner, const void *key) {
  const AutoreleasePool pool;
  Id box = get_associated(owner, key);
  if (box != nullptr && class_of(box) != box_class()) {
    throw Error("the key holds an ordinary association, not a weak one");
  }
  return box == nullptr ? Ref{} : get_ivar(box, "target");
}

void add_associated_property(Category &category, const Property &property) {
  // Not the getter's selector, which a property that shadows this one would share. The accessors
  // keep the key's address from being reused.
  const auto key = std::make_shared<char>();
  const bool weak = property.ownership == Ownership::weak;
  std::vector<Method> &methods =
      property.of_class ? category.members.class_methods : category.members.methods;
  category.members.properties.push_back(property);
  methods.push_back({property.name, [=](const Message &message) {
                       return weak ? autorelease(get_weak_associated(message.self, key.get()))
                                   : get_associated(message.self, key.get());
                     }});
  if (!property.readonly) {
    methods.push_back(
        {property.setter(), [=, policy = policy_for(property)](const Message &message) -> Id {
           weak ? set_weak_associated(message.self, key.get(), message.argument(0))
                : set_associated(message.self, key.get(), message.argument(0), policy);
           return nullptr;
         }});
  }
}

} // namespace assoc::runtime
