#include <assoc/runtime.hpp>
#include <assoc/runtime/store.hpp>

#include <gmock/gmock.h>

#include <thread>

namespace assoc::runtime {
namespace {

/// An object that calls `body` in its dealloc.
Ref watched(std::function<void()> body) {
  static int count = 0;
  const Method dealloc{"dealloc", [body = std::move(body)](const Message &message) {
                         return body(), send_super(message);
                       }};
  return make(define_class(
      {.name = "Watched" + std::to_string(++count), .members = {.methods = {dealloc}}}));
}

Ref plain() { return make(find_class("Object")); }

TEST(Dealloc, RunsInTheSpecifiedOrder) {
  std::vector<std::string> order;
  Weak weak;
  const auto step = [&](const char *name) {
    order.push_back(name + std::string(weak.load() == nullptr ? "" : " (weak still set)"));
  };
  const auto level = [&](const char *name, const char *superclass, const char *body,
                         const char *destructor) {
    const Method dealloc{"dealloc",
                         [=](const Message &message) { return step(body), send_super(message); }};
    return define_class({name, superclass, {.ivars = {{name}}, .methods = {dealloc}}, [=](Id) {
                           step(destructor);
                         }});
  };
  level("Upper", "Object", "upper body", "upper destructor");
  Ref object = make(level("Lower", "Upper", "lower body", "lower destructor"));
  weak.store(object);
  set_ivar(object, "Lower", watched([&] { step("lower ivar"); }));
  set_associated(object, nullptr, watched([&] { step("association"); }), Policy::retain);
  object = {};
  EXPECT_THAT(order, testing::ElementsAre("lower body", "upper body", "lower destructor",
                                          "lower ivar", "upper destructor", "association"));
}

TEST(Dealloc, ClearsAnIvarThatAValueFillsAgain) {
  bool late_died = false;
  Ref object = make(define_class(
      {.name = "Refilled", .members = {.ivars = {{"strong"}, {"weak", Ownership::weak}}}}));
  const Ref survivor = plain();
  const auto refill = [&, dying = Id(object)] {
    set_ivar(dying, "strong", watched([&] { late_died = true; }));
    set_ivar(dying, "weak", survivor);
  };
  set_associated(object, nullptr, watched(refill), Policy::retain);
  object = {};
  EXPECT_TRUE(late_died);
}

TEST(Dealloc, OfAnObjectWithNoAssociationsLeavesTheStoreAlone) {
  static Object memory;
  static constexpr Allocator fixed{[](std::size_t) -> void * { return &memory; }, [](void *) {}};
  Ref object = make(define_class({.name = "Fixed", .allocator = &fixed}));
  // An entry that the object's flag knows nothing of shows whether dealloc looked.
  set_associated(object, nullptr, tagged(1), Policy::assign);
  memory.state &= ~Object::has_associations;
  object = {};
  EXPECT_EQ(store().get(&memory, nullptr), tagged(1));
}

TEST(Associations, TakeAllFourKindsOfKey) {
  static const void *const self_pointer = static_cast<const void *>(&self_pointer);
  static const char character = 0;
  const char *const literal = "name";
  const Ref object = plain();
  const std::array<const void *, 4> keys{self_pointer, &character, literal, selector("name")};
  for (std::size_t index = 0; index < keys.size(); ++index) {
    set_associated(object, keys[index], tagged(std::intptr_t(index)), Policy::retain_nonatomic);
  }
  for (std::size_t index = 0; index < keys.size(); ++index) {
    EXPECT_EQ(get_associated(object, keys[index]), tagged(std::intptr_t(index)));
  }
  EXPECT_EQ(get_associated(object, selector(std::string("na") + "me")), tagged(3));
  EXPECT_EQ(get_associated(object, std::string("name").c_str()), nullptr);
}

TEST(Associations, CanBeWeak) {
  const Ref object = plain();
  Ref target = plain();
  set_weak_associated(object, nullptr, target);
  EXPECT_EQ(get_weak_associated(object, nullptr), Id(target));
  target = {};
  EXPECT_EQ(get_weak_associated(object, nullptr), nullptr);
  set_associated(object, nullptr, tagged(1), Policy::retain);
  EXPECT_THROW(get_weak_associated(object, nullptr), Error);
}

TEST(Associations, GoWhenRemoved) {
  const Ref object = plain();
  Ref value = plain();
  const Weak watcher(value);
  set_associated(object, nullptr, value, Policy::retain_nonatomic);
  value = {};
  EXPECT_NE(watcher.load(), nullptr);
  remove_associated(object);
  EXPECT_EQ(get_associated(object, nullptr), nullptr);
  EXPECT_EQ(watcher.load(), nullptr);
}

TEST(Associations, BackPropertiesWithThePolicyOfTheirAttributes) {
  Category category{define_class({"Holder"})->ro.name, "Extras"};
  add_associated_property(category, {.name = "held", .atomic = false});
  add_associated_property(category, {"guarded"});
  add_associated_property(category, {"lent", Ownership::assign});
  add_associated_property(category, {.name = "shared", .of_class = true});
  attach(category);
  const Ref object = make(find_class("Holder"));
  const auto dies_when_cleared = [&](Id owner, const std::string &name) {
    const auto died = std::make_shared<bool>();
    const Selector setter = selector(Property{name}.setter());
    const AutoreleasePool pool;
    send(owner, setter, watched([died] { *died = true; }));
    const bool kept = !*died;
    EXPECT_NE(send(owner, selector(name)), nullptr);
    send(owner, setter, nullptr);
    return std::pair{kept, *died};
  };
  EXPECT_EQ(dies_when_cleared(object, "held"), std::pair(true, true));
  EXPECT_EQ(dies_when_cleared(object, "guarded"), std::pair(true, false));
  EXPECT_EQ(dies_when_cleared(object, "lent"), std::pair(false, true));
  EXPECT_EQ(dies_when_cleared(find_class("Holder"), "shared"), std::pair(true, false));
}

TEST(Associations, AShadowingPropertyHasItsOwnValue) { // CLASS-3
  const AutoreleasePool pool;
  const Ref view = make(define_class({"Clashing"}));
  const Ref value = plain();
  for (const Ownership ownership : {Ownership::strong, Ownership::weak, Ownership::strong}) {
    Category category{"Clashing", "Library" + std::to_string(methods_of(class_of(view)).size())};
    add_associated_property(category, {"state", ownership});
    attach(category);
    EXPECT_EQ(send(view, selector("state")), nullptr);
    send(view, selector("setState:"), value);
    EXPECT_EQ(send(view, selector("state")), value);
  }
}

TEST(Threads, WeakLoadsRaceTheLastRelease) {
  Weak weak;
  Class *its_class = define_class({.name = "Raced", .members = {.ivars = {{"mark"}}}});
  const std::jthread loader([&](const std::stop_token &stop) {
    while (!stop.stop_requested()) {
      const Ref loaded = weak.load();
      ASSERT_TRUE(loaded == nullptr || get_ivar(loaded, "mark") == tagged(1));
    }
  });
  for (int round = 0; round < 20'000; ++round) {
    const Ref object = make(its_class);
    set_ivar(object, "mark", tagged(1));
    weak.store(object);
  }
}

TEST(Threads, ACategoryAttachesWhileAnotherThreadSends) { // CLASS-4
  const auto version = [](int number) {
    return Members{.methods = {{"version", [number](const Message &) { return tagged(number); }}}};
  };
  load_image({{"Versioned", "Object", version(0)}, {"VersionedHeir", "Versioned"}}, {});
  const Ref object = make(find_class("VersionedHeir"));
  const Selector message = selector("version");
  std::atomic<int> attached = 0;
  const std::jthread sender([&] {
    for (int least = 0; least < 500;) {
      least = attached;
      ASSERT_GE(tagged_number(send(object, message)), least);
    }
  });
  for (int number = 1; number <= 500; ++number) {
    attach({"Versioned", "Next", version(number)});
    attached = number;
  }
}

TEST(Threads, OthersWaitForInitialize) { // CLASS-8
  static int value = 0;
  const Method initialize{"initialize", [](const Message &message) {
                            send(message.self, selector("value"));
                            std::this_thread::sleep_for(std::chrono::milliseconds(20));
                            return tagged(++value);
                          }};
  Class *slow = define_class(
      {.name = "Slow", .members = {.class_methods = {initialize, {"value", [](const Message &) {
                                                                    return tagged(value);
                                                                  }}}}});
  const auto use = [&] { EXPECT_EQ(send(slow, selector("value")), tagged(1)); };
  const std::jthread other(use);
  use();
}

TEST(Threads, DrainTheirPoolsAtExit) {
  bool died = false;
  std::thread([&] {
    autorelease(watched([&] { autorelease(watched([&] { died = true; })); }));
  }).join();
  EXPECT_TRUE(died);
}

} // namespace
} // namespace assoc::runtime
