// Changes to a trace that leave it well formed.
#pragma once

#include "trace.hpp"

#include <cstdint>
#include <span>

namespace assoc::kit {

/// Drops the commands at these indices, with their blocks, and then any that use a name which no
/// `new` introduces. Indices past the end, and those of closing braces, are ignored.
void drop_commands(Trace &trace, std::span<const std::uint32_t> indices);

template <class Rename> void rename_objects(Command &command, Rename rename) {
  for (Name *name : {&command.object, &command.value, &command.other}) {
    *name = rename(*name);
  }
  for (Key *key : {&command.key, &command.source}) {
    key->number = key->object() == nil ? key->number : rename(key->object());
  }
  if (command.expects_object()) {
    command.expected = static_cast<std::int32_t>(rename(static_cast<Name>(command.expected)));
  }
}

/// Gives an atomic policy to every store that holds its value.
void make_atomic(Trace &trace);

/// Leaves a trace that runs the same calls and expects nothing.
void drop_expectations(Trace &trace);

/// One trace that runs each in turn, with a reset between them.
Trace joined(std::span<const Trace> traces);

/// Names objects and keys by their roles: o for owners, v for values, k for keys, w for weak slots.
void name_by_role(Trace &trace);

} // namespace assoc::kit
