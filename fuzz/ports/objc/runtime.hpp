// An Objective-C runtime that is loaded by name, and used through its C API alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace objc_port {

struct Object;
struct Selector;
using Id = Object *;
using Class = Object *;
using Sel = const Selector *;
using Imp = void (*)();

enum class Family { apple, gcc, libobjc2, objfw };

/// Each function has the runtime's own name for it.
class Runtime {
public:
  /// Throws std::runtime_error, with the cause, unless the library or one that it depends on is a
  /// runtime with associated objects. The library is never unloaded.
  explicit Runtime(const char *library);

  /// Null if the runtime lacks the symbol.
  template <class Type> [[nodiscard]] Type *find(const char *name) const {
    return reinterpret_cast<Type *>(address_of(name, false));
  }
  /// Throws if the runtime lacks the symbol.
  template <class Type> [[nodiscard]] Type *need(const char *name) const {
    return reinterpret_cast<Type *>(address_of(name, true));
  }
  [[nodiscard]] bool has(const char *name) const { return address_of(name, false) != nullptr; }

  template <class Result = void> Result send(Id receiver, Sel selector) const {
    if (receiver == nullptr) {
      return Result();
    }
    const Imp method = msg_lookup_ != nullptr ? msg_lookup_(receiver, selector) : msg_send_;
    return reinterpret_cast<Result (*)(Id, Sel)>(method)(receiver, selector);
  }

  template <class Result>
  void add_method(Class owner, const char *name, Result (*method)(Id, Sel),
                  const char *types) const {
    class_addMethod(owner, sel_registerName(name), reinterpret_cast<Imp>(method), types);
  }

  [[nodiscard]] Class metaclass_of(Class its_class) const;

  Family family;
  bool has_add_on; // libassoc-objc stands in front of the runtime.

  Sel (*sel_registerName)(const char *);
  Class (*objc_lookUpClass)(const char *);
  Class (*objc_allocateClassPair)(Class, const char *, std::size_t);
  void (*objc_registerClassPair)(Class);
  bool (*class_addMethod)(Class, Sel, Imp, const char *);
  Imp (*class_getMethodImplementation)(Class, Sel);
  Class (*object_setClass)(Id, Class);
  void (*objc_setAssociatedObject)(Id, const void *, Id, std::uintptr_t);
  Id (*objc_getAssociatedObject)(Id, const void *);
  void (*objc_removeAssociatedObjects)(Id);

  // These may be null.
  Id (*objc_retain)(Id);
  void (*objc_release)(Id);
  Id (*objc_autorelease)(Id);
  void *(*objc_autoreleasePoolPush)();
  void (*objc_autoreleasePoolPop)(void *);
  Id (*objc_initWeak)(Id *, Id);
  Id (*objc_storeWeak)(Id *, Id);
  Id (*objc_loadWeakRetained)(Id *);
  void (*objc_copyWeak)(Id *, Id *);
  void (*objc_moveWeak)(Id *, Id *);
  void (*objc_destroyWeak)(Id *);
  void (*objc_disposeClassPair)(Class);

private:
  [[nodiscard]] void *address_of(const char *name, bool required) const;
  [[nodiscard]] Family identify() const;

  void *library_;
  Imp (*msg_lookup_)(Id, Sel);
  Imp msg_send_;
};

} // namespace objc_port
