#pragma once

#include "trace.hpp"

#include <string>

namespace assoc::kit {

std::string name_text(const Trace &trace, Name name);
std::string key_text(const Trace &trace, Key key);
/// As a trace would write it. Empty for the policy that set-nil leaves out.
std::string operand_text(const Trace &trace, const Command &command, Field field);
/// One line, with no indentation or newline.
std::string command_text(const Trace &trace, const Command &command);
/// Text that parses to the same trace.
std::string trace_text(const Trace &trace);
/// Gives each command the line that it has in that text.
void number_lines(Trace &trace);

} // namespace assoc::kit
