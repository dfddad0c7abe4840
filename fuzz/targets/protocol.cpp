// Whatever a port writes, the driver, the checker and the report cope with it.
#include "explain.hpp"
#include "line_port.hpp"
#include "parse.hpp"
#include "printable.hpp"
#include "require.hpp"
#include "trace_target.hpp"

using namespace assoc::kit;

namespace {

class Recording final : public Channel {
public:
  explicit Recording(std::string_view bytes) : rest_(bytes) {}
  void send(std::string_view /*bytes*/) override {}
  std::size_t receive(std::span<char> buffer) override {
    if (rest_.empty()) {
      throw PortFault(Stop::exit, "the input ended");
    }
    const std::size_t count = rest_.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 100));
    rest_.remove_prefix(count);
    return count;
  }

private:
  std::string_view rest_;
};

constexpr std::string_view script = R"(new o
new v
on copy v { get o k }
on notice o { list o }
on destruct o { remove o }
set o k v copy
on dealloc v.1 { get o k }
set o k v retain-nonatomic
get o k => v
release o
)";

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  static const Trace trace = parse_trace("script", script);
  static const auto shared = std::make_shared<SharedTranscript>();
  const SharedTranscript &transcript = *shared;
  std::unique_ptr<Port> port;
  try {
    port = open_line_port(std::make_unique<Recording>(as_text(data, size)));
  } catch (const PortFault &) {
    return 0;
  } catch (const InputError &) {
    return 0;
  }
  InProcessRunner runner(std::move(port), *transcript);
  const Scope scope(size % 2 == 0 ? Level::safe : Level::core, runner.capabilities());
  const Verdict verdict = runner.check(trace, scope);
  require(transcript->stopped() == Stop::none || verdict.kind != Verdict::Kind::pass,
          "a run that ends early never passes");
  if (verdict.failed()) {
    const Trial trial = conclude(trace, shared, {}, scope);
    require(!printable(explain(trial).seen).empty(), "a failure says what was seen");
  }
  return 0;
}
