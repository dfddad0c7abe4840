#include "runtime_port.hpp"

#include "store_calls.hpp"

#include <assoc/runtime.hpp>
#include <assoc/runtime/store.hpp>

#include <cstdlib>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

namespace assoc::kit {
namespace {

namespace rt = runtime;

class RuntimePort final : public Port {
public:
  RuntimePort() {
    current = this;
    [[maybe_unused]] static const bool defined = (define_classes(), true);
  }

  [[nodiscard]] Capabilities capabilities() const override { return Capabilities::all(); }

  Reply call(const Call &call) override {
    if (has_owner(call.op)) {
      return call_store(rt::store(), *this, *this, call);
    }
    if (call.op == Op::load) {
      const auto slot = weak_.find(call.key);
      return slot == weak_.end() || !slot->second ? nil : id_at(slot->second->load());
    }
    if (call.op == Op::address) {
      return reinterpret_cast<std::intptr_t>(objects_[call.object]);
    }
    perform(call);
    return 0;
  }

  [[nodiscard]] rt::Id address_of(Id id) const { return objects_[id]; }
  [[nodiscard]] Reply id_at(const void *address) const {
    const auto found = ids_.find(address);
    return found == ids_.end() ? unknown_object : found->second;
  }
  static void retain(void *object) { rt::retain(static_cast<rt::Id>(object)); }
  static void autorelease(void *object) {
    rt::autorelease(rt::Ref::adopt(static_cast<rt::Id>(object)));
  }

private:
  static Id tell(Callback callback, const void *object) {
    return current->report(callback, current->id_at(object));
  }

  static void define_classes() {
    // Memory is kept until the next trace, so that a freed object's address can be given again.
    static constexpr rt::Allocator allocator{
        [](std::size_t) -> void * {
          void *reused = std::exchange(current->address_to_reuse_, nullptr);
          return reused != nullptr ? reused : &current->memory_.emplace_back();
        },
        [](void *memory) { tell(Callback::freed, memory); }};
    const rt::Method dealloc{"dealloc", [](const rt::Message &message) {
                               tell(Callback::dying, message.self);
                               return rt::send_super(message);
                             }};
    const rt::Method copy{"copy", [](const rt::Message &message) {
                            const Id id = tell(Callback::copy, message.self);
                            return id == current->objects_.size()
                                       ? current->make(nil)
                                       : rt::retain(current->objects_[id]);
                          }};
    // On the root class, it reaches classes, metaclasses and tagged pointers too.
    const rt::Method notice{"noteAssociatedObjects", [](const rt::Message &message) {
                              tell(Callback::notice, message.self);
                              return message.self;
                            }};
    rt::load_image({{.name = "PortThing",
                     .members = {.methods = {dealloc, copy}},
                     .destruct = [](rt::Id object) { tell(Callback::destruct, object); },
                     .allocator = &allocator},
                    {"PortOtherThing", "PortThing"}},
                   {{"Object", "Port", {.methods = {notice}}}});
  }

  rt::Id adopt(rt::Id object) {
    ids_[object] = static_cast<Id>(objects_.size());
    return objects_.emplace_back(object);
  }

  [[nodiscard]] rt::Class *class_or(Id id, rt::Class *fallback) const {
    return id == nil ? fallback : static_cast<rt::Class *>(objects_[id]);
  }

  rt::Id make(Id its_class) {
    static rt::Class *const plain = rt::find_class("PortThing");
    return adopt(rt::make(class_or(its_class, plain)).detach());
  }

  rt::Weak &slot_in_use(std::uint64_t key) {
    std::optional<rt::Weak> &slot = weak_[key];
    return slot ? *slot : slot.emplace();
  }

  void perform(const Call &call) {
    static std::uint64_t classes_made = 0;
    thread_local std::deque<std::optional<rt::AutoreleasePool>> pools;
    switch (call.op) {
    case Op::reset:
      weak_.clear();
      objects_.clear();
      ids_ = decltype(ids_)(); // Clearing would take as long as the largest trace so far.
      memory_.clear();
      adopt(nullptr);
      break;
    case Op::make:
      address_to_reuse_ = objects_[call.other];
      make(call.value);
      break;
    case Op::retain:
      rt::retain(objects_[call.object]);
      break;
    case Op::release:
      rt::release(objects_[call.object]);
      break;
    case Op::push:
      pools.emplace_back(std::in_place);
      break;
    case Op::pop:
      pools.back().reset(); // A hook may push and pop meanwhile.
      pools.pop_back();
      break;
    case Op::make_tagged:
      adopt(rt::tagged(call.object));
      break;
    case Op::make_class:
      adopt(rt::define_class(
          {.name = "Port" + std::to_string(++classes_made),
           .superclass = class_or(call.value, rt::find_class("PortThing"))->ro.name,
           .forbids_associations = call.forbids}));
      break;
    case Op::make_metaclass:
      adopt(rt::class_of(objects_[call.value]));
      break;
    case Op::reclass:
      rt::change_class(objects_[call.object],
                       class_or(call.value, rt::find_class("PortOtherThing")));
      break;
    case Op::dispose:
      rt::dispose_class(class_or(call.object, nullptr));
      break;
    case Op::weak:
      slot_in_use(call.key).store(objects_[call.object]);
      break;
    case Op::copy_weak:
      weak_[call.key].emplace(slot_in_use(call.source));
      break;
    case Op::move_weak:
      weak_[call.key].emplace(std::move(slot_in_use(call.source)));
      weak_[call.source].reset();
      break;
    case Op::destroy_weak:
      weak_[call.key].reset();
      break;
    case Op::autorelease:
      autorelease(objects_[call.object]);
      break;
    default:
      std::abort();
    }
  }

  static inline RuntimePort *current = nullptr;

  std::vector<rt::Id> objects_;
  std::unordered_map<const void *, Id> ids_;
  std::deque<rt::Object> memory_;
  std::map<std::uint64_t, std::optional<rt::Weak>> weak_; // A slot keeps its memory.
  void *address_to_reuse_ = nullptr;
};

} // namespace

std::unique_ptr<Port> open_runtime_port() { return std::make_unique<RuntimePort>(); }

} // namespace assoc::kit
