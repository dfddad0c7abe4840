// Method lookup, shadowing, cache flushing and conformance, against their model.
#include "class_oracle.hpp"
#include "require.hpp"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  assoc::ClassOracle oracle;
  for (std::size_t at = 0; at + 2 < std::min<std::size_t>(size, 300); at += 3) {
    const unsigned operation = data[at] % 8;
    if (operation == 0) {
      oracle.define(data[at + 1], data[at + 2]);
    } else if (operation == 1) {
      oracle.attach(data[at + 1], data[at + 2]);
    } else if (operation == 2) {
      oracle.dispose_newest();
    } else if (operation == 3) {
      require(oracle.introspection_agrees(data[at + 1], data[at + 2]), "introspection agrees");
    } else {
      require(oracle.send_agrees(data[at + 1], data[at + 2], operation % 2 == 0), "a send agrees");
    }
  }
  return 0;
}
