// A port for any Objective-C runtime that exports the three functions. Built without ARC.
#include "runtime.h"

#include <assoc/port.h>

#include <cstdlib>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

assoc_report report;
std::vector<id> objects;                            // By id.
std::unordered_map<const void *, std::int64_t> ids; // By address, since what get gives may dangle.
std::map<std::uint64_t, id> weak_slots;
thread_local std::vector<void *> pools;

struct Member {
  std::uint32_t number; // No initialiser: a constructor would need forwarding on ObjFW.
  ~Member() { report(ASSOC_EVENT_DESTRUCT, number); }
};

id adopt(id object) {
  ids[static_cast<const void *>(object)] = static_cast<std::int64_t>(objects.size());
  objects.push_back(object);
  return object;
}

id make(Class its_class);

} // namespace

@interface AssocThing : ASSOC_ROOT {
@public
  Member ivar;
}
@end

@implementation AssocThing
- (void)dealloc {
  const std::uint32_t number = ivar.number;
  report(ASSOC_EVENT_DYING, number);
  [super dealloc];
  report(ASSOC_EVENT_FREED, number);
}

- (id)copy {
  const std::uint32_t copy = report(ASSOC_EVENT_COPY, ivar.number);
  return copy == objects.size() ? make(Nil) : objc_retain(objects[copy]);
}
@end

@interface AssocOtherThing : AssocThing
@end
@implementation AssocOtherThing
@end

@interface AssocTagged : ASSOC_ROOT
@end
@implementation AssocTagged
@end

namespace {

Class class_or(Class its_class, const char *fallback) {
  // The message has the class initialised, as any use of it in a program would.

  return [its_class != Nil ? its_class : objc_lookUpClass(fallback) class];
}

id make(Class its_class) {
  AssocThing *thing = [class_or(its_class, "AssocThing") alloc];
  thing->ivar.number = static_cast<std::uint32_t>(objects.size());
  return adopt(thing);
}

Class make_class(Class superclass) {
  static std::uint64_t count = 0;
  const std::string name = "AssocThing" + std::to_string(++count);
  Class made = objc_allocateClassPair(class_or(superclass, "AssocThing"), name.c_str(), 0);
  objc_registerClassPair(made);
  return made;
}

std::int64_t id_of(id object) {
  const auto found = ids.find(static_cast<const void *>(object));
  return found == ids.end() ? std::int64_t{ASSOC_REPLY_UNKNOWN} : found->second;
}

void reset() {
  for (auto &[slot, target] : weak_slots) {
    objc_storeWeak(&target, nil);
  }
  weak_slots.clear();
  objects.clear();
  ids.clear();
  adopt(nil);
}

std::int64_t load_weak(std::uint64_t slot) {
  const auto found = weak_slots.find(slot);
  id loaded = found == weak_slots.end() ? nil : objc_loadWeakRetained(&found->second);
  const std::int64_t number = id_of(loaded);
  objc_release(loaded);
  return number;
}

std::int64_t call(const assoc_call *call) {
  const auto find = [](std::uint32_t number) {
    return number < objects.size() ? objects[number] : nil;
  };
  id object = find(call->object);
  id value = find(call->value);
  const auto *key = reinterpret_cast<const void *>(call->key);
  switch (call->op) {
  case ASSOC_OP_RESET:
    reset();
    break;
  case ASSOC_OP_NEW:
    make(reinterpret_cast<Class>(value));
    break;
  case ASSOC_OP_RETAIN:
    objc_retain(object);
    break;
  case ASSOC_OP_RELEASE:
    objc_release(object);
    break;
  case ASSOC_OP_SET:
    @try {
      objc_setAssociatedObject(object, key, value,
                               static_cast<objc_AssociationPolicy>(call->policy));
    } @catch (id refusal) {
      return ASSOC_REPLY_REFUSED;
    }
    break;
  case ASSOC_OP_GET:
    return id_of(objc_getAssociatedObject(object, key));
  case ASSOC_OP_REMOVE:
    objc_removeAssociatedObjects(object);
    break;
  case ASSOC_OP_PUSH:
    pools.push_back(objc_autoreleasePoolPush());
    break;
  case ASSOC_OP_POP:
    objc_autoreleasePoolPop(pools.back());
    pools.pop_back();
    break;
  case ASSOC_OP_TAGGED:
    adopt(make_tagged(class_or(Nil, "AssocTagged"), call->object));
    break;
  case ASSOC_OP_CLASS:
    adopt(make_class(reinterpret_cast<Class>(value)));
    break;
  case ASSOC_OP_METACLASS:
    adopt(object_getClass(value));
    break;
  case ASSOC_OP_RECLASS:
    object_setClass(object, class_or(reinterpret_cast<Class>(value), "AssocOtherThing"));
    break;
  case ASSOC_OP_DISPOSE:
    objc_disposeClassPair(reinterpret_cast<Class>(object));
    break;
  case ASSOC_OP_WEAK:
    objc_storeWeak(&weak_slots[call->key], object);
    break;
  case ASSOC_OP_LOAD:
    return load_weak(call->key);
  default:
    std::abort();
  }
  return 0;
}

} // namespace

const assoc_port *assoc_port_open(assoc_report driver) {
  static const assoc_port port{
      ASSOC_PORT_VERSION,
      "copy pools destructors system any-policy class-change threads " ASSOC_OWN_CAPABILITIES,
      call};
  report = driver;
  return &port;
}
