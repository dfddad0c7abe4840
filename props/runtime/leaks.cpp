// MEMORY-2. Built with LeakSanitizer, which must report the owner only if it is leaked.
#include <assoc/runtime.hpp>

#include <string_view>
#include <thread>

using namespace assoc::runtime;

Id kept_owner = nullptr; // NOLINT(misc-use-internal-linkage): else the store to it is dropped.

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape)
  const bool leak = argc > 1 && std::string_view(argv[1]) == "leak";
  // On a thread, so that no pointer lingers on a stack. The sizes tell the objects apart.
  std::thread([&] {
    Class *large = define_class({.name = "Owner", .members = {.ivars = {{"a"}, {"b"}, {"c"}}}});
    Id owner = make(large).detach();
    set_associated(owner, nullptr, make(find_class("Object")), assoc::Policy::retain);
    set_weak_associated(owner, owner, owner); // As its own key, too.
    kept_owner = leak ? nullptr : owner;
  }).join();
}
