#pragma once

#include "port.hpp"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace assoc::kit {

/// A port that can be opened, in this process or in a child of it.
struct PortSource {
  std::string name;
  std::string option; // The command-line option that takes `name`.
  std::string summary;
  std::function<std::unique_ptr<Port>()> open;
  std::string library{}; // The file, if it is a shared library.
};

/// Those linked in, then those that the build found the libraries for.
std::vector<PortSource> builtin_ports();
/// A built-in name, or the path of a shared library. Throws InputError if it is neither.
PortSource find_port(const std::string &name);
/// Any Objective-C runtime, by the path or name of its shared library.
PortSource objc_port(const std::string &runtime);
PortSource command_port(const std::string &command);

} // namespace assoc::kit
