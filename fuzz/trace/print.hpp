#pragma once

#include "trace.hpp"

#include <string>

namespace assoc {

std::string name_text(const Trace &trace, Name name);
std::string key_text(const Trace &trace, Key key);
/// One line, with no indentation or newline.
std::string command_text(const Trace &trace, const Command &command);
/// Text that parses to the same trace.
std::string trace_text(const Trace &trace);

} // namespace assoc
