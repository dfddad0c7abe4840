#include "root_class.hpp"

#include <atomic>
#include <initializer_list>
#include <stdexcept>

namespace objc_port {
namespace {

/// How one runtime, with no Foundation, makes and counts an object.
struct Primitives {
  Id (*create)(Class, std::size_t extra_bytes);
  Id (*dispose)(Id);
  Id (*retain)(Id);
  bool (*try_retain)(Id);
  void (*release)(Id);
  Id (*autorelease)(Id);
};

const Runtime *loaded;
Primitives primitives;

Id identity(Id self, Sel /*selector*/) { return self; }
void nothing(Id /*self*/, Sel /*selector*/) {}

// Before version 1.4, ObjFW's runtime leaves memory and reference counts to the root class.
namespace own_count {

struct alignas(std::max_align_t) Instance {
  std::atomic<long> references = 1;
  Class isa = nullptr; // The object starts here.
};

Id (*construct)(Class, void *);
void *(*destruct)(Id);
Sel dealloc;

// So far below zero that retaining a dying object cannot revive it.
constexpr long dying = -(1L << 30);

Instance *instance_of(Id object) {
  return reinterpret_cast<Instance *>(reinterpret_cast<char *>(object) - offsetof(Instance, isa));
}

Id create(Class its_class, std::size_t /*extra_bytes*/) {
  return construct(its_class, &(new Instance)->isa);
}

Id dispose(Id object) {
  destruct(object);
  delete instance_of(object);
  return nullptr;
}

Id retain(Id object) {
  ++instance_of(object)->references;
  return object;
}

bool try_retain(Id object) {
  std::atomic<long> &references = instance_of(object)->references;
  long seen = references;
  while (seen > 0 && !references.compare_exchange_weak(seen, seen + 1)) {
  }
  return seen > 0;
}

void release(Id object) {
  if (--instance_of(object)->references == 0) {
    instance_of(object)->references = dying;
    loaded->send(object, dealloc);
  }
}

} // namespace own_count

// What OFObject does in the versions of ObjFW that cannot retain conditionally.
bool always_retain(Id object) { return primitives.retain(object) != nullptr; }

Primitives objfw_primitives(const Runtime &runtime, Class root) {
  runtime.add_method(root, "allowsWeakReference", +[](Id, Sel) { return true; }, "B@:");
  runtime.add_method(
      root, "retainWeakReference", +[](Id self, Sel) { return primitives.try_retain(self); },
      "B@:");
  auto *const autorelease = runtime.need<Id(Id)>("_objc_rootAutorelease");
  if (runtime.has("_objc_rootRetain")) {
    auto *const try_retain = runtime.find<bool(Id)>("_objc_rootTryRetain");
    runtime.add_method(root, "_usesRuntimeRR", nothing, "v@:");
    return {.create = runtime.need<Id(Class, std::size_t)>("class_createInstance"),
            .dispose = runtime.need<Id(Id)>("object_dispose"),
            .retain = runtime.need<Id(Id)>("_objc_rootRetain"),
            .try_retain = try_retain != nullptr ? try_retain : always_retain,
            .release = runtime.need<void(Id)>("_objc_rootRelease"),
            .autorelease = autorelease};
  }
  own_count::construct = runtime.need<Id(Class, void *)>("objc_constructInstance");
  own_count::destruct = runtime.need<void *(Id)>("objc_destructInstance");
  own_count::dealloc = runtime.sel_registerName("dealloc");
  return {own_count::create,     own_count::dispose, own_count::retain,
          own_count::try_retain, own_count::release, autorelease};
}

Primitives libobjc2_primitives(const Runtime &runtime, Class root) {
  runtime.add_method(root, "_ARCCompliantRetainRelease", nothing, "v@:");
  // The runtime asks this hook about an object whose class it has not yet found to be counted by
  // itself. Its header says that the hook must give nil for a dying object.
  static auto *const count = runtime.need<std::size_t(Id)>("object_getRetainCount_np");
  *runtime.need<Id (*)(Id)>("_objc_weak_load") = [](Id object) {
    return count(object) > 0 ? object : nullptr;
  };
  return {.create = runtime.need<Id(Class, std::size_t)>("class_createInstance"),
          .dispose = runtime.need<Id(Id)>("object_dispose"),
          .retain = runtime.need<Id(Id)>("objc_retain_fast_np"),
          .try_retain = nullptr,
          .release = runtime.need<void(Id)>("objc_release_fast_np"),
          .autorelease = runtime.need<Id(Id)>("objc_autorelease")};
}

Class make_root_class(const Runtime &runtime) {
  loaded = &runtime;
  Class root = runtime.objc_allocateClassPair(nullptr, "AssocRoot", 0);
  primitives = runtime.family == Family::objfw ? objfw_primitives(runtime, root)
                                               : libobjc2_primitives(runtime, root);
  runtime.add_method(root, "retain", +[](Id self, Sel) { return primitives.retain(self); }, "@@:");
  runtime.add_method(root, "release", +[](Id self, Sel) { primitives.release(self); }, "v@:");
  runtime.add_method(
      root, "autorelease", +[](Id self, Sel) { return primitives.autorelease(self); }, "@@:");
  runtime.add_method(root, "dealloc", +[](Id self, Sel) { primitives.dispose(self); }, "v@:");

  Class metaclass = runtime.metaclass_of(root);
  make_immortal(runtime, metaclass);
  runtime.add_method(metaclass, "class", identity, "#@:");
  // ObjFW gives a new root class the size 0, with no room for the pointer to the class.
  runtime.add_method(
      metaclass, "alloc", +[](Id self, Sel) { return primitives.create(self, sizeof(Class)); },
      "@@:");
  runtime.objc_registerClassPair(root);
  return root;
}

} // namespace

Class root_class(const Runtime &runtime) {
  for (const char *name : {"NSObject", "OFObject"}) {
    if (Class root = runtime.objc_lookUpClass(name)) {
      return root;
    }
  }
  if (runtime.family != Family::objfw && runtime.family != Family::libobjc2) {
    throw std::runtime_error("its runtime counts no references, and no Foundation came with it");
  }
  return make_root_class(runtime);
}

void make_immortal(const Runtime &runtime, Class owner) {
  runtime.add_method(owner, "retain", identity, "@@:");
  runtime.add_method(owner, "release", nothing, "v@:");
  runtime.add_method(owner, "autorelease", identity, "@@:");
  runtime.add_method(owner, "copy", identity, "@@:");
}

} // namespace objc_port
