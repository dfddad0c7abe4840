#include "stack_trace.hpp"

#include "process_info.hpp"
#include "shell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include <unwind.h>
#ifndef __APPLE__
#include <link.h>
#endif

namespace assoc::kit {
namespace {

const Module *module_at(std::span<const Module> modules, std::uintptr_t address) {
  const auto found = std::ranges::find_if(
      modules, [&](const Module &each) { return address >= each.start && address < each.end; });
  return found == modules.end() ? nullptr : &*found;
}

} // namespace

std::size_t list_modules(std::span<Module> modules) {
  std::span<Module> rest = modules;
#ifndef __APPLE__
  dl_iterate_phdr(
      [](dl_phdr_info *info, std::size_t /*size*/, void *data) {
        auto &room = *static_cast<std::span<Module> *>(data);
        for (const auto &segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && !room.empty()) {
            const std::uintptr_t start = info->dlpi_addr + segment.p_vaddr;
            room[0] = {info->dlpi_addr, start, start + segment.p_memsz, {}};
            std::string_view(info->dlpi_name).copy(room[0].path.data(), room[0].path.size() - 1);
            room = room.subspan(1);
          }
        }
        return 0;
      },
      &rest);
#endif
  return modules.size() - rest.size();
}

std::size_t record_stack(std::span<std::uintptr_t> addresses) {
  struct Walk {
    std::span<std::uintptr_t> addresses;
    std::size_t count = 0;
  } walk{addresses};
  _Unwind_Backtrace(
      [](_Unwind_Context *frame, void *data) {
        auto &[found, count] = *static_cast<Walk *>(data);
        int is_interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
        // The handler's own frames come first. A caller's address is that after its call.
        if (is_interrupted != 0 || count > 0) {
          found[count++] = is_interrupted != 0 ? address : address - 1;
        }
        return count == found.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &walk);
  return walk.count;
}

std::vector<std::string> describe_code(std::span<const Module> modules, std::uintptr_t address) {
  const Module *module = module_at(modules, address);
  if (module == nullptr) {
    return {"unknown code"};
  }
  const std::filesystem::path file = module->path[0] == '\0' ? this_program() : module->path.data();
  // That of binutils misses inlined functions in clang's output, so it comes last.
  const std::string command =
      fmt::format("llvm-addr2line {0} || llvm-addr2line-19 {0} || addr2line {0}",
                  fmt::format("-Cfie {} {:#x}", shell_word(file.string()), address - module->base));
  static std::map<std::string, std::string> answers;
  if (!answers.contains(command)) {
    answers[command] = output_of(command);
  }
  const std::string offset =
      fmt::format("{}+{:#x}", file.filename().string(), address - module->base);
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::vector<std::string> functions;
  std::istringstream lines(answers[command]);
  for (std::string name, place; std::getline(lines, name) && std::getline(lines, place);) {
    place = place.substr(0, place.find(" (discriminator"));
    const bool has_line =
        !place.starts_with("??") && !place.ends_with('?') && !place.ends_with(":0");
    for (std::size_t at = 0; (at = name.find(unnamed)) != std::string::npos;) {
      name.erase(at, unnamed.size());
    }
    functions.push_back(
        fmt::format("{:.100} ({})", name.substr(0, name.find('(', 1)),
                    has_line ? std::filesystem::path(place).lexically_normal().string() : offset));
  }
  return functions.empty() ? std::vector{offset} : functions;
}

bool is_the_systems(std::span<const Module> modules, std::uintptr_t address) {
  const Module *module = module_at(modules, address);
  if (module == nullptr) {
    return true;
  }
  const std::string_view path = module->path.data();
  return path.find("/libc.") != std::string_view::npos ||
         path.find("/ld-musl-") != std::string_view::npos; // musl's loader is its C library too.
}

std::string describe_stack(std::span<const Module> modules, std::span<const std::uintptr_t> stack) {
  constexpr std::size_t most = 10;
  // The program's own code comes first in the list.
  const auto is_ours = [&](std::uintptr_t at) { return module_at(modules, at) == modules.data(); };
  const bool has_port = !std::ranges::all_of(
      stack, [&](std::uintptr_t at) { return is_ours(at) || is_the_systems(modules, at); });
  while (!stack.empty() && is_the_systems(modules, stack.back())) {
    stack = stack.first(stack.size() - 1);
  }
  while (stack.size() > 1 && is_the_systems(modules, stack[0]) &&
         is_the_systems(modules, stack[1])) {
    stack = stack.subspan(1);
  }
  std::string text;
  std::size_t shown = 0;
  for (const std::uintptr_t address : stack) {
    if ((!has_port || !is_ours(address)) && shown++ < most) {
      for (const std::string &function : describe_code(modules, address)) {
        text += (text.empty() ? "" : "\n") + function;
      }
    }
  }
  return text;
}

} // namespace assoc::kit
