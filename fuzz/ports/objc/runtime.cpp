#include "runtime.hpp"

#include <stdexcept>
#include <string>

#include <dlfcn.h>

namespace objc_port {

// Global, as it would be in a program: a Foundation looks for the runtime's symbols there.
Runtime::Runtime(const char *library) : library_(dlopen(library, RTLD_NOW | RTLD_GLOBAL)) {
  if (library_ == nullptr) {
    throw std::runtime_error(dlerror());
  }
  if (!has("objc_allocateClassPair")) {
    throw std::runtime_error("it is not an Objective-C runtime, and does not link one");
  }
  if (!has("objc_setAssociatedObject")) {
    throw std::runtime_error("it has no objc_setAssociatedObject. For GCC's runtime, name "
                             "libassoc-objc or a GNUstep Base that has associated objects");
  }
  family = identify();
  has_add_on = has("assoc_objc_version");

#define ASSOC_LOAD(name, required)                                                                 \
  name = reinterpret_cast<decltype(name)>(address_of(#name, required))
  ASSOC_LOAD(sel_registerName, true);
  ASSOC_LOAD(objc_lookUpClass, true);
  ASSOC_LOAD(objc_allocateClassPair, true);
  ASSOC_LOAD(objc_registerClassPair, true);
  ASSOC_LOAD(class_addMethod, true);
  ASSOC_LOAD(class_getMethodImplementation, true);
  ASSOC_LOAD(object_setClass, true);
  ASSOC_LOAD(objc_setAssociatedObject, true);
  ASSOC_LOAD(objc_getAssociatedObject, true);
  ASSOC_LOAD(objc_removeAssociatedObjects, true);
  ASSOC_LOAD(objc_retain, false);
  ASSOC_LOAD(objc_release, false);
  ASSOC_LOAD(objc_autorelease, false);
  ASSOC_LOAD(objc_autoreleasePoolPush, false);
  ASSOC_LOAD(objc_autoreleasePoolPop, objc_autoreleasePoolPush != nullptr);
  ASSOC_LOAD(objc_storeWeak, false);
  ASSOC_LOAD(objc_initWeak, objc_storeWeak != nullptr);
  ASSOC_LOAD(objc_loadWeakRetained, objc_storeWeak != nullptr);
  ASSOC_LOAD(objc_destroyWeak, objc_storeWeak != nullptr);
  ASSOC_LOAD(objc_copyWeak, false);
  ASSOC_LOAD(objc_moveWeak, false);
  ASSOC_LOAD(objc_disposeClassPair, false);
#undef ASSOC_LOAD

  msg_lookup_ = family == Family::apple ? nullptr : need<Imp(Id, Sel)>("objc_msg_lookup");
  msg_send_ = family == Family::apple ? need<void()>("objc_msgSend") : nullptr;
}

void *Runtime::address_of(const char *name, bool required) const {
  void *address = dlsym(library_, name);
  if (address == nullptr && required) {
    throw std::runtime_error(std::string("it has no ") + name);
  }
  return address;
}

Family Runtime::identify() const {
  if (has("objc_test_capability")) {
    return Family::libobjc2;
  }
  if (has("objc_setForwardHandler") && has("objc_msg_lookup")) {
    return Family::objfw;
  }
  return has("objc_msg_lookup") ? Family::gcc : Family::apple;
}

Class Runtime::metaclass_of(Class its_class) const {
  // In GCC's runtime the function is inline, and reads the first word.
  auto *const get_class = find<Class(Id)>("object_getClass");
  return get_class != nullptr ? get_class(its_class) : *reinterpret_cast<Class *>(its_class);
}

} // namespace objc_port
