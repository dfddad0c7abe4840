#include "class_oracle.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

namespace assoc::runtime {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Method giving(const char *name, int number) {
  return {name, [number](const Message &) { return tagged(number); }};
}

std::intptr_t ask(Id receiver, const char *name) {
  return tagged_number(send(receiver, selector(name)));
}

template <int Operation> struct Step : rc::state::Command<int, ClassOracle> {
  unsigned first = *rc::gen::resize(100, rc::gen::inRange(0U, 256U));
  unsigned second = *rc::gen::resize(100, rc::gen::inRange(0U, 256U));

  void run(const int & /*unused*/, ClassOracle &oracle) const override {
    if (Operation == 0) {
      oracle.define(first, second);
    } else if (Operation == 1) {
      oracle.attach(first, second);
    } else if (Operation == 2) {
      oracle.dispose_newest();
    } else {
      RC_ASSERT(oracle.send_agrees(first, second, second > 127));
      RC_ASSERT(oracle.introspection_agrees(first, second));
    }
  }
  void show(std::ostream &out) const override {
    out << "step " << Operation << ": " << first << ' ' << second;
  }
};

RC_GTEST_PROP(Classes, FollowTheirModel, ()) { // CLASS-1, CLASS-2, CLASS-3, CLASS-4, CLASS-5
  ClassOracle oracle;
  rc::state::check(
      0, oracle,
      rc::state::gen::execOneOfWithArgs<Step<0>, Step<1>, Step<2>, Step<3>, Step<3>, Step<3>>());
}

TEST(Classes, AreRealisedOnFirstUse) {
  Class *lazy = define_class({"Lazy"});
  attach({"Lazy", "Early", {.methods = {giving("early", 1)}}});
  EXPECT_FALSE(lazy->is_realised());
  EXPECT_EQ(ask(make(lazy), "early"), 1);
  EXPECT_TRUE(lazy->is_realised());
  EXPECT_EQ(methods_of(lazy).at(0)->category, "Early");
}

TEST(Classes, AreInitialisedOnceAndMaySetAssociations) { // CLASS-8
  static std::vector<std::string> order;
  const Method initialize{"initialize", [](const Message &message) {
                            order.push_back(static_cast<Class *>(message.self)->ro.name);
                            set_associated(message.self, &order,
                                           send(message.self, selector("seven")), Policy::retain);
                            return nullptr;
                          }};
  load_image({{"Heir", "Ancestor"},
              {.name = "Ancestor", .members = {.class_methods = {initialize, giving("seven", 7)}}}},
             {});
  EXPECT_TRUE(order.empty());
  make(find_class("Heir"));
  make(find_class("Ancestor"));
  EXPECT_THAT(order, ElementsAre("Ancestor", "Heir"));
  EXPECT_EQ(get_associated(find_class("Heir"), &order), tagged(7));
}

TEST(Classes, RunEveryLoadInOrder) { // CLASS-7
  std::vector<std::string> order;
  const auto load = [&](const char *name) {
    return Members{.class_methods = {{"load", [&order, name](const Message &) {
                                        return order.emplace_back(name), nullptr;
                                      }}}};
  };
  load_image({{"Low", "High", load("Low")}, {"High", "Object", load("High")}},
             {{"High", "A", load("A")}, {"High", "B", load("B")}});
  EXPECT_THAT(order, ElementsAre("High", "Low", "A", "B"));
}

TEST(Classes, GainIvarsOnlyFromExtensions) { // CLASS-6
  extend({"Roomy",
          {.ivars = {{"extra"}}, .properties = {{.name = "label", .ownership = Ownership::copy}}},
          {"label"}});
  Class *roomy = define_class(
      {.name = "Roomy",
       .members = {
           .properties = {{.name = "label", .ownership = Ownership::copy, .readonly = true}}}});
  EXPECT_EQ(roomy->ro.instance_size, sizeof(Object) + (2 * sizeof(Id)));
  EXPECT_THAT([] { attach({"Roomy", "More", {.ivars = {{"late"}}}}); },
              ThrowsMessage<Error>(HasSubstr("Roomy(More) cannot add the ivar late")));
  EXPECT_THAT([] { extend({"Roomy"}); },
              ThrowsMessage<Error>(HasSubstr("Roomy is already defined")));

  const AutoreleasePool pool;
  const Ref object = make(roomy);
  send(object, selector("setLabel:"), tagged(3));
  EXPECT_EQ(ask(object, "label"), 3);
  EXPECT_EQ(get_ivar(object, "_label"), tagged(3));
  EXPECT_EQ(properties_of(roomy).size(), 1U);
}

TEST(Classes, NameTheCauseOfEachMisuse) {
  const auto throws = [](const char *text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  extend({"Unfinished", {}, {"promised"}});
  EXPECT_THAT([] { define_class({"Unfinished"}); }, throws("does not implement promised"));
  EXPECT_EQ(find_class("Unfinished"), nullptr);
  EXPECT_THAT([] { load_image({{"Sound"}}, {{"Missing", "C"}}); },
              throws("Missing is not defined"));
  EXPECT_EQ(find_class("Sound"), nullptr);
  EXPECT_THAT([] { define_class({"Orphan", "Nobody"}); }, throws("Nobody, is not defined"));
  EXPECT_THAT([] { define_class({"Object"}); }, throws("already defined"));

  Class *bare = define_class({.name = "Bare", .members = {.properties = {{"own"}}}});
  Class *sealed =
      define_class({.name = "Sealed", .superclass = "Bare", .forbids_associations = true});
  Class *heir = define_class({"SealedHeir", "Sealed"});
  attach({"Bare", "Tags", {.properties = {{"tag"}}}});
  EXPECT_THAT([&] { send(make(sealed), selector("setTag:"), nullptr); },
              throws("Bare(Tags) declares the property tag but gives it no accessors"));
  EXPECT_THAT([&] { send(bare, selector("tag")); }, throws("+[Bare tag]: unrecognised selector"));
  EXPECT_THAT([&] { send(make(bare), selector("setOwn:")); }, throws("too few arguments"));
  EXPECT_THAT([&] { set_associated(make(heir), nullptr, tagged(1), Policy::retain); },
              throws("forbids"));
  EXPECT_THAT([&] { change_class(make(bare), find_class("Object")); },
              throws("ivars or allocators differ"));
  EXPECT_THAT([&] { dispose_class(bare); }, throws("has a subclass, Sealed"));
  EXPECT_THAT([&] { get_ivar(make(bare), "nothing"); }, throws("Bare has no ivar nothing"));
}

TEST(Classes, ThatAreRejectedMayOwnObjects) {
  Class *cold = define_class({"Cold"});
  std::vector<ClassDefinition> image;
  image.push_back(
      {"Rejected",
       "Nobody",
       {.methods = {{"get", [owned = make(cold)](const Message &) { return Id(owned); }}}}});
  EXPECT_THROW(load_image(std::exchange(image, {}), {}), Error);
}

TEST(Protocols, ListWhatAClassLacks) {
  static const Protocol base{"Base", {{"run"}, {.name = "shared", .of_class = true}}};
  static const Protocol full{"Full", {{.name = "hint", .optional = true}}, {{"title"}}, {&base}};
  Class *partial = define_class(
      {.name = "Partial", .members = {.methods = {giving("run", 1)}, .protocols = {&full}}});
  EXPECT_TRUE(conforms_to(partial, base));
  EXPECT_THAT(missing_methods(partial, full), ElementsAre("+shared", "-setTitle:", "-title"));
}

} // namespace
} // namespace assoc::runtime
