// The entry point of objc.so, and of each port that is named after one runtime.
#include "port.hpp"

#include <cstdlib>

const assoc_port *assoc_port_open(assoc_report driver) {
#ifdef ASSOC_OBJC_FIXED_LIBRARY
  return objc_port::open(ASSOC_OBJC_FIXED_LIBRARY, driver);
#else
  return objc_port::open(std::getenv("ASSOC_OBJC_LIBRARY"), driver);
#endif
}
