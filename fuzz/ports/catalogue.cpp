#include "catalogue.hpp"

#include "dense_port.hpp"
#include "input_error.hpp"
#include "library_port.hpp"
#include "line_port.hpp"
#include "model_port.hpp"
#include "process_info.hpp"
#include "runtime_port.hpp"
#include "subprocess.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <filesystem>

namespace assoc::kit {
namespace {

std::filesystem::path module_path(std::string_view name) {
  return this_program().parent_path() / ASSOC_PORT_FOLDER / fmt::format("{}.so", name);
}

PortSource library(const std::string &name, const std::string &summary,
                   const std::filesystem::path &path) {
  return {name, "--port", summary,
          [path = std::filesystem::absolute(path)] { return open_library_port(path); }, path};
}

} // namespace

std::vector<PortSource> builtin_ports() {
  std::vector<PortSource> ports{
      {"dense", "--port", "the store: tables with tombstones, and lock-free reads",
       open_dense_port},
      {"model", "--port", "the std::map reference model",
       [] { return std::make_unique<ModelPort>(); }},
      {"runtime", "--port", "the object runtime, which hosts the store", open_runtime_port},
  };
  // Modules, so that the command itself needs none of their libraries.
  constexpr std::array<std::pair<const char *, const char *>, 5> modules{{
      {"apple", "Apple's Objective-C runtime"},
      {"glib", "GObject's qdata"},
      {"gnustep", "libassoc-objc, on GCC's runtime with GNUstep Base"},
      {"libobjc2", "the GNUstep Objective-C runtime"},
      {"objfw", "ObjFW's runtime"},
  }};
  for (const auto &[name, summary] : modules) {
    if (const auto path = module_path(name); exists(path)) {
      ports.push_back(library(name, summary, path));
    }
  }
  return ports;
}

PortSource find_port(const std::string &name) {
  std::vector<std::string> names;
  for (PortSource &port : builtin_ports()) {
    if (port.name == name) {
      return std::move(port);
    }
    names.push_back(port.name);
  }
  if (!std::filesystem::is_regular_file(name)) {
    throw InputError(fmt::format("'{}' is neither a shared library nor a built-in port ({})", name,
                                 fmt::join(names, ", ")));
  }
  return library(name, "", name);
}

PortSource objc_port(const std::string &runtime) {
  return {runtime, "--objc", "",
          [runtime] {
            setenv("ASSOC_OBJC_LIBRARY", runtime.c_str(), 1);
            return open_library_port(module_path("objc"));
          },
          runtime};
}

PortSource command_port(const std::string &command) {
  return {command, "--port-cmd", "",
          [command] { return open_line_port(start_subprocess(command)); }};
}

} // namespace assoc::kit
