// The scenarios of witness.m, on our runtime. It must print witness.txt.
#include <assoc/runtime.hpp>

#include <algorithm>
#include <cstdio>

using namespace assoc::runtime;

namespace {

Method giving(const char *name, int number) {
  return {name, [number](const Message &) { return tagged(number); }};
}

Method announcing(const char *name, const char *text) {
  return {name, [text](const Message &) { return std::puts(text), nullptr; }};
}

void show(const char *what, long number) { std::printf("%s: %ld\n", what, number); }
long ask(Id receiver, const char *name) { return tagged_number(send(receiver, selector(name))); }

} // namespace

int main() { // NOLINT(bugprone-exception-escape)
  static const Protocol named{"Named"};
  static const Protocol titled{.name = "Titled", .adopted = {&named}};
  const Method ten_times_super{"scaled", [](const Message &message) {
                                 return tagged(10 * tagged_number(send_super(message)));
                               }};
  load_image(
      {{"Derived",
        "Base",
        {.methods = {ten_times_super},
         .class_methods = {announcing("load", "load Derived"),
                           announcing("initialize", "initialize Derived")}}},
       {"Base",
        "",
        {.ivars = {{"field"}},
         .methods = {giving("shadowed", 1), giving("scaled", 1), giving("late", 1),
                     giving("rooted", 5)},
         .class_methods = {announcing("load", "load Base"),
                           announcing("initialize", "initialize Base"), giving("kind", 1)}}}},
      {{"Base",
        "First",
        {.methods = {giving("shadowed", 2), giving("scaled", 2), giving("added", 3)},
         .class_methods = {announcing("load", "load Base(First)"), giving("kind", 2)},
         .protocols = {&titled}}}});
  Class *base = find_class("Base");
  Class *derived = find_class("Derived");
  const Ref object = make(derived);
  show("a category shadows its class", ask(object, "shadowed"));
  show("a subclass inherits what a category adds", ask(object, "added"));
  show("super reaches a category", ask(object, "scaled"));
  show("a category shadows a class method", ask(derived, "kind"));
  show("a class answers the root's instance methods", ask(derived, "rooted"));
  show("methods listed under a shadowed selector",
       std::ranges::count(methods_of(base), selector("shadowed"), &InstalledMethod::selector));
  show("conforms through a category and an adopted protocol", long{conforms_to(base, named)});
  show("before a late category", ask(object, "late"));
  const std::size_t size = derived->ro.instance_size;
  attach({"Base",
          "Late",
          {.methods = {giving("late", 4), giving("shadowed", 4)},
           .class_methods = {announcing("load", "load Base(Late)")}}});
  show("after it, with a warm cache", ask(object, "late"));
  show("the last category wins", ask(object, "shadowed"));
  show("bytes that it added to an instance", long(derived->ro.instance_size - size));
}
