// What a process inherits must not change a verdict, and being told to stop must lose nothing.
#pragma once

#include <stdexcept>

namespace assoc::kit {

/// Opens any of the three standard descriptors that is closed, resets every signal, and makes room
/// on the stack. Call it first.
void settle_surroundings();

/// From now on SIGINT, SIGTERM, SIGHUP and the closing of standard output only ask for a stop.
void catch_interruptions();

class Interrupted : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};
/// Throws Interrupted if a stop has been asked for.
void check_for_interruption();

/// For a new child, whose port should find every signal as a fresh process has it.
void reset_signals();

} // namespace assoc::kit
