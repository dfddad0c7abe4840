// The port for any Objective-C runtime: ids, events and calls. It takes no lock, because its tables
// change only when an object or a weak slot is made, and a race makes neither.
#include "port.hpp"

#include "object_system.hpp"
#include "weak_slots.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace objc_port {
namespace {

/// What one trace has made.
struct Tables {
  explicit Tables(const Runtime &runtime) : weak_slots(runtime) {}

  std::vector<Id> by_id{nullptr};
  std::unordered_map<Id, std::uint32_t> ids{{nullptr, 0}}; // By address: what get gives may dangle.
  WeakSlots weak_slots;
};

// These are never destroyed, since at exit the runtime may have gone first.
assoc_report report;
const Runtime *runtime;
ObjectSystem *objects;
Tables *tables;

thread_local std::vector<void *> pools;

Id object_with(std::uint32_t id) { return id < tables->by_id.size() ? tables->by_id[id] : nullptr; }

// Out of line, to keep dealloc's frame small: a chain of owners has one for each link.
[[gnu::noinline]] std::int64_t id_of(Id object) {
  const auto found = tables->ids.find(object);
  return found == tables->ids.end() ? std::int64_t{ASSOC_REPLY_UNKNOWN} : found->second;
}

Id adopt(Id object) {
  tables->ids[object] = static_cast<std::uint32_t>(tables->by_id.size());
  tables->by_id.push_back(object);
  return object;
}

void dealloc(Id self, Sel /*selector*/) {
  const std::int64_t id = id_of(self);
  report(ASSOC_EVENT_DYING, id);
  objects->super_dealloc(self);
  report(ASSOC_EVENT_FREED, id);
}

void destruct(Id self, Sel /*selector*/) { report(ASSOC_EVENT_DESTRUCT, id_of(self)); }

Id copy(Id self, Sel /*selector*/) {
  const std::uint32_t id = report(ASSOC_EVENT_COPY, id_of(self));
  if (id == tables->by_id.size()) {
    return adopt(objects->make(nullptr));
  }
  objects->retain(object_with(id));
  return object_with(id);
}

void reset() {
  // New tables, because clearing a hash table costs as much as its largest size.
  delete tables;
  tables = new Tables(*runtime);
  pools.shrink_to_fit();
}

bool raises_refusals() { return runtime->has_add_on && runtime->family == Family::gcc; }

std::int64_t set(Id owner, const void *key, Id value, std::uint64_t policy) {
  // ObjFW and GNUstep Base take a 32-bit enum. Cut short, an unknown policy might become known.
  const bool is_narrow = runtime->family == Family::objfw || runtime->family == Family::gcc;
  policy = std::min<std::uint64_t>(policy, is_narrow ? UINT32_MAX : UINTPTR_MAX);
  try {
    runtime->objc_setAssociatedObject(owner, key, value, policy);
  } catch (...) { // An Objective-C exception has no C++ type.
    if (!raises_refusals()) {
      throw;
    }
    return ASSOC_REPLY_REFUSED;
  }
  return 0;
}

std::int64_t load_weak(std::uint64_t slot) {
  Id loaded = tables->weak_slots.load_retained(slot);
  const std::int64_t id = id_of(loaded);
  objects->release(loaded);
  return id;
}

void pop_pool() {
  void *pool = pools.back();
  pools.pop_back();
  objects->pop_pool(pool);
}

std::int64_t call(const assoc_call *call) {
  Id object = object_with(call->object);
  Id value = object_with(call->value);
  const auto *key = reinterpret_cast<const void *>(static_cast<std::uintptr_t>(call->key));
  switch (call->op) {
  case ASSOC_OP_RESET:
    reset();
    break;
  case ASSOC_OP_NEW:
    adopt(objects->make(value));
    break;
  case ASSOC_OP_RETAIN:
    objects->retain(object);
    break;
  case ASSOC_OP_RELEASE:
    objects->release(object);
    break;
  case ASSOC_OP_AUTORELEASE:
    objects->autorelease(object);
    break;
  case ASSOC_OP_SET:
    return set(object, key, value, call->policy);
  case ASSOC_OP_GET:
    return id_of(runtime->objc_getAssociatedObject(object, key));
  case ASSOC_OP_REMOVE:
    runtime->objc_removeAssociatedObjects(object);
    break;
  case ASSOC_OP_PUSH:
    pools.push_back(objects->push_pool());
    break;
  case ASSOC_OP_POP:
    pop_pool();
    break;
  case ASSOC_OP_TAGGED:
    adopt(objects->make_tagged(call->object));
    break;
  case ASSOC_OP_CLASS:
    adopt(objects->make_class(value));
    break;
  case ASSOC_OP_METACLASS:
    adopt(runtime->metaclass_of(value));
    break;
  case ASSOC_OP_RECLASS:
    objects->change_class(object, value);
    break;
  case ASSOC_OP_DISPOSE:
    objects->dispose_class(object);
    break;
  case ASSOC_OP_WEAK:
    tables->weak_slots.store(call->key, object);
    break;
  case ASSOC_OP_LOAD:
    return load_weak(call->key);
  case ASSOC_OP_COPY_WEAK:
    tables->weak_slots.copy(call->key, call->source);
    break;
  case ASSOC_OP_MOVE_WEAK:
    tables->weak_slots.move(call->key, call->source);
    break;
  case ASSOC_OP_DESTROY_WEAK:
    tables->weak_slots.destroy(call->key);
    break;
  case ASSOC_OP_ADDRESS:
    return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(object));
  default:
    std::abort();
  }
  return 0;
}

std::string capabilities() {
  const Family family = runtime->family;
  const bool has_weak = runtime->objc_storeWeak != nullptr;
  std::string names = "copy pools autorelease addresses any-policy class-change threads";
  const auto add = [&](const char *name, bool present) {
    names += present ? std::string(" ") + name : "";
  };
  // Apple's runtime runs ivar destructors only for a class that a compiler made.
  add("destructors", family != Family::apple);
  // The system bit is private to Apple, so no other runtime is wrong to ignore it.
  add("system", family == Family::apple || runtime->has_add_on);
  add("refusals", raises_refusals());
  add("tagged", objects->has_tagged_pointers());
  // On its own, GCC's runtime ignores the disposal of a registered class.
  add("classes",
      runtime->objc_disposeClassPair != nullptr && (family != Family::gcc || runtime->has_add_on));
  add("weak weak-destroy", has_weak);
  add("weak-copy", has_weak && runtime->objc_copyWeak != nullptr);
  add("weak-move", has_weak && runtime->objc_moveWeak != nullptr);
  add("32-bit-keys", sizeof(Id) < sizeof(std::uint64_t));
  return names;
}

} // namespace

const assoc_port *open(const char *library, assoc_report driver) {
  if (library == nullptr || *library == '\0') {
    (void)std::fputs("No Objective-C runtime is named: use --objc LIBRARY.\n", stderr);
    return nullptr;
  }
  try {
    report = driver;
    runtime = new Runtime(library);
    objects = new ObjectSystem(*runtime, {dealloc, destruct, copy});
    reset();
  } catch (const std::runtime_error &error) {
    (void)std::fprintf(stderr, "Cannot check %s: %s.\n", library, error.what());
    return nullptr;
  }
  static const std::string names = capabilities();
  static const assoc_port port{ASSOC_PORT_VERSION, names.c_str(), call};
  return &port;
}

} // namespace objc_port
