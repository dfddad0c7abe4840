#include "generate.hpp"

#include "generator.hpp"

#include <utility>

namespace assoc::kit {

Trace generate(std::uint64_t seed, Capabilities capabilities) {
  Trace trace;
  trace.commands.reserve(64);
  trace.names.reserve(16);
  Random random(seed);
  Generator generator(trace, random, capabilities);
  generator.add_motifs(random.between(2, random.one_in(4) ? 24 : 8));
  generator.audit();
  return trace;
}

void insert_commands(Trace &trace, std::size_t index, Random &random, Capabilities capabilities) {
  std::vector<Command> all = std::exchange(trace.commands, {});
  Generator generator(trace, random, capabilities);
  generator.adopt_objects_of(all);
  generator.add_motifs(random.between(1, 3));
  all.insert(all.begin() + static_cast<std::ptrdiff_t>(index), trace.commands.begin(),
             trace.commands.end());
  trace.commands = std::move(all);
  if (random.one_in(2)) {
    generator.audit();
  }
}

} // namespace assoc::kit
