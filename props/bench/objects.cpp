// The object runtime beside GCC's with GNUstep, and what libassoc-objc costs the latter.
#include "suites.hpp"

#include <assoc/runtime.hpp>
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>

#include <dlfcn.h>

namespace bench {
namespace {

using namespace assoc::runtime;
using Loop = void (*)(long count);

Class *counter_class() {
  static Class *const made = define_class(
      {.name = "Counter",
       .members = {.methods = {{"ping", [](const Message &message) { return message.self; }}}}});
  return made;
}

void send_loop(long count) {
  const Ref object = make(counter_class());
  for (const Selector ping = selector("ping"); count > 0; --count) {
    benchmark::DoNotOptimize(send(object, ping));
  }
}

void retain_release_loop(long count) {
  for (const Ref object = make(counter_class()); count > 0; --count) {
    release(retain(object));
  }
}

void alloc_dealloc_loop(long count) {
  for (Class *its_class = counter_class(); count > 0; --count) {
    make(its_class);
  }
}

/// Each library gets a Foundation of its own, since the add-on changes the one that it finds.
Loop load(const char *library, const std::string &name) {
  static std::map<std::string, void *> handles;
  void *&handle = handles[library];
  if (handle == nullptr && (handle = dlmopen(LM_ID_NEWLM, library, RTLD_NOW)) == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return reinterpret_cast<Loop>(dlsym(handle, ("gnustep_" + name).c_str()));
}

void add(const std::string &row, const char *who, const std::function<Loop()> &find) {
  benchmark::RegisterBenchmark(fmt::format("objects/row:{}/who:{}", row, who).c_str(),
                               [find](benchmark::State &state) {
                                 for (const Loop loop = find(); state.KeepRunningBatch(10'000);) {
                                   loop(10'000);
                                 }
                               })
      ->MinTime(0.5);
}

} // namespace

void add_objects() {
  for (const auto &[row, loop] : {std::pair{"send", &send_loop},
                                  {"retain_release", &retain_release_loop},
                                  {"alloc_dealloc", &alloc_dealloc_loop}}) {
    add(row, "runtime", [loop = loop] { return loop; });
    add(row, "gnustep", [row = row] { return load(ASSOC_GNUSTEP_LOOPS, row); });
  }
  add("alloc_dealloc", "add-on", [] { return load(ASSOC_ADD_ON_LOOPS, "alloc_dealloc"); });
}

} // namespace bench
