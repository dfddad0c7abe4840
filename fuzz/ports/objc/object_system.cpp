#include "object_system.hpp"

#include "root_class.hpp"

#include <stdexcept>

namespace objc_port {
namespace {

// libobjc2 keeps a tag in the low three bits of a 64-bit pointer. It accepts 7, but that lies past
// the end of its table of classes.
constexpr int libobjc2_last_tag = 6;
constexpr int libobjc2_tag_bits = 3;

} // namespace

ObjectSystem::ObjectSystem(const Runtime &runtime, const Methods &methods)
    : runtime_(runtime), alloc_(runtime.sel_registerName("alloc")),
      class_(runtime.sel_registerName("class")), new_(runtime.sel_registerName("new")),
      retain_(runtime.sel_registerName("retain")), release_(runtime.sel_registerName("release")),
      autorelease_(runtime.sel_registerName("autorelease")),
      dealloc_(runtime.sel_registerName("dealloc")),
      pool_class_(runtime.objc_lookUpClass("NSAutoreleasePool")) {
  if (runtime.objc_autoreleasePoolPush == nullptr && pool_class_ == nullptr) {
    throw std::runtime_error("it has no autorelease pools");
  }
  Class root = runtime.send<Class>(root_class(runtime), class_);
  super_dealloc_ =
      reinterpret_cast<void (*)(Id, Sel)>(runtime.class_getMethodImplementation(root, dealloc_));

  Class plain = runtime.objc_allocateClassPair(root, "AssocThing", 0);
  if (plain == nullptr) {
    throw std::runtime_error("this process has opened it before");
  }
  runtime.add_method(plain, "dealloc", methods.dealloc, "v@:");
  runtime.add_method(plain, ".cxx_destruct", methods.destruct, "v@:");
  runtime.add_method(plain, "copy", methods.copy, "@@:");
  plain_class_ = finish(plain);
  other_class_ = finish(runtime.objc_allocateClassPair(plain, "AssocOtherThing", 0));
  tag_ = register_tag(root);
}

Class ObjectSystem::finish(Class made) const {
  runtime_.objc_registerClassPair(made);
  // Has the class initialised, as any use of it in a program would. For a class that was made like
  // this, ObjFW 1.3 sets up the two sides separately.
  runtime_.class_getMethodImplementation(made, dealloc_);
  return runtime_.send<Class>(made, class_);
}

/// Negative if there is no tag to be had. Apple's runtime and GNUstep Base keep them all.
int ObjectSystem::register_tag(Class root) const {
  Class tagged = runtime_.objc_allocateClassPair(root, "AssocTagged", 0);
  make_immortal(runtime_, tagged);
  tagged = finish(tagged);
  if (auto *const add = runtime_.find<int(Class)>("objc_registerTaggedPointerClass")) {
    return add(tagged);
  }
  auto *const add = runtime_.find<bool(Class, std::uintptr_t)>("objc_registerSmallObjectClass_np");
  for (int tag = libobjc2_last_tag; add != nullptr && sizeof(Id) == 8 && tag > 0; --tag) {
    if (add(tagged, tag)) {
      return tag;
    }
  }
  return -1;
}

Id ObjectSystem::make_tagged(std::uint32_t number) const {
  static auto *const create = runtime_.find<Id(int, std::uintptr_t)>("objc_createTaggedPointer");
  return create != nullptr
             ? create(tag_, number)
             : reinterpret_cast<Id>((std::uintptr_t{number} << libobjc2_tag_bits) | tag_);
}

Id ObjectSystem::make(Class its_class) const {
  return runtime_.send<Id>(its_class != nullptr ? its_class : plain_class_, alloc_);
}

void ObjectSystem::change_class(Id object, Class its_class) const {
  runtime_.object_setClass(object, its_class != nullptr ? its_class : other_class_);
}

Class ObjectSystem::make_class(Class superclass) {
  superclass = superclass != nullptr ? superclass : plain_class_;
  if (const auto spare = spare_subclasses_.find(superclass);
      spare != spare_subclasses_.end() && !spare->second.empty()) {
    Class found = spare->second.back();
    spare->second.pop_back();
    return found;
  }
  const std::string name = "AssocThing" + std::to_string(++classes_made_);
  return finish(runtime_.objc_allocateClassPair(superclass, name.c_str(), 0));
}

void ObjectSystem::dispose_class(Class its_class) {
  runtime_.objc_disposeClassPair(its_class);
  if (runtime_.family == Family::gcc) {
    static auto *const superclass_of = runtime_.need<Class(Class)>("class_getSuperclass");
    spare_subclasses_[superclass_of(its_class)].push_back(its_class);
  }
}

void ObjectSystem::retain(Id object) const {
  runtime_.objc_retain != nullptr ? runtime_.objc_retain(object)
                                  : runtime_.send<Id>(object, retain_);
}

void ObjectSystem::release(Id object) const {
  runtime_.objc_release != nullptr ? runtime_.objc_release(object)
                                   : runtime_.send(object, release_);
}

void ObjectSystem::autorelease(Id object) const {
  runtime_.objc_autorelease != nullptr ? runtime_.objc_autorelease(object)
                                       : runtime_.send<Id>(object, autorelease_);
}

void *ObjectSystem::push_pool() const {
  return runtime_.objc_autoreleasePoolPush != nullptr ? runtime_.objc_autoreleasePoolPush()
                                                      : runtime_.send<Id>(pool_class_, new_);
}

void ObjectSystem::pop_pool(void *pool) const {
  runtime_.objc_autoreleasePoolPush != nullptr ? runtime_.objc_autoreleasePoolPop(pool)
                                               : runtime_.send(static_cast<Id>(pool), release_);
}

} // namespace objc_port
