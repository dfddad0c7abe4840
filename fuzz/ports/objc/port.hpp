#pragma once

#include <assoc/port.h>

namespace objc_port {

/// Null, after printing the cause, if the library is not a runtime that can be checked.
const assoc_port *open(const char *library, assoc_report driver);

} // namespace objc_port
