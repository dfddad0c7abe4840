// The store behind the line protocol, so that the pipe is timed and not an interpreter.
#include "dense_port.hpp"
#include "line_port.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

using namespace assoc::kit;

class Server final : public Listener {
public:
  [[nodiscard]] Id serve() const {
    for (std::string line; std::fflush(stdout) == 0 && std::getline(std::cin, line);) {
      if (line.starts_with("resume")) {
        return static_cast<Id>(std::stoul(line.substr(line.find(' '))));
      }
      line.starts_with("hello") ? fmt::print("port 1 copy pools\n")
                                : fmt::print("ok {}\n", port->call(parse_request(line)));
    }
    std::_Exit(0);
  }

  Id report(Callback callback, std::uint64_t subject) override {
    if (callback == Callback::destruct || callback == Callback::notice) {
      return nil;
    }
    fmt::print("{} {}\n", callback_words[callback], subject);
    return callback == Callback::freed ? nil : serve();
  }

  std::unique_ptr<Port> port = open_dense_port();

private:
  static Call parse_request(const std::string &line) {
    const std::size_t word_end = std::min(line.find(' '), line.size());
    const auto *request = std::ranges::find(operations, line.substr(0, word_end), &Operation::word);
    Call call{.op = request->op};
    char *rest = const_cast<char *>(line.c_str()) + word_end;
    for (const Operand &operand : request->operands()) {
      const std::uint64_t number = std::strtoull(rest, &rest, 10);
      if (operand.field == Field::key || operand.field == Field::policy) {
        (operand.field == Field::key ? call.key : call.policy) = number;
      } else {
        object_in(call, operand.field) = static_cast<Id>(number);
      }
    }
    return call;
  }
};

} // namespace

int main() { // NOLINT(bugprone-exception-escape)
  std::ios::sync_with_stdio(false);
  Server server;
  server.port->listen(server);
  return static_cast<int>(server.serve());
}
