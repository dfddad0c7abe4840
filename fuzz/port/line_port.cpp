#include "line_port.hpp"

#include "input_error.hpp"

#include <assoc/port.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace assoc::kit {
namespace {

std::uint64_t field_of(const Call &call, Field field) {
  switch (field) {
  case Field::key:
    return call.key;
  case Field::source:
    return call.source;
  case Field::policy:
    return call.policy;
  case Field::forbids:
    return call.forbids ? 1 : 0;
  default:
    return object_in(call, field);
  }
}

/// Takes the first word, and the blanks round it, off `line`.
std::string_view take_word(std::string_view &line) {
  const auto skip_blanks = [&] {
    line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  };
  skip_blanks();
  const std::string_view word = line.substr(0, line.find_first_of(" \t\r"));
  line.remove_prefix(word.size());
  skip_blanks();
  return word;
}

template <class Number> bool take_number(std::string_view &line, Number &number) {
  const std::string_view word = take_word(line);
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc{} && end == word.data() + word.size();
}

class LinePort final : public Port {
public:
  explicit LinePort(std::unique_ptr<Channel> channel) : channel_(std::move(channel)) {
    channel_->send(fmt::format("hello {}\n", ASSOC_PORT_VERSION));
    const std::string_view line = read_line();
    std::string_view rest = line;
    std::uint64_t version = 0;
    if (take_word(rest) != "port" || !take_number(rest, version)) {
      reject(line, "'port VERSION CAPABILITY...'");
    }
    capabilities_ = accept_handshake(version, rest.substr(0, rest.find('\r')));
    if (capabilities_.has(Capability::threads)) {
      throw InputError("the port declares threads, which only a shared library can offer");
    }
  }

  [[nodiscard]] Capabilities capabilities() const override { return capabilities_; }

  Reply call(const Call &call) override {
    outgoing_ = about(call.op).word;
    for (const Operand &operand : about(call.op).operands()) {
      outgoing_.append(" ").append(fmt::format_int(field_of(call, operand.field)).c_str());
    }
    channel_->send(outgoing_.append("\n"));
    for (;;) {
      const std::string_view line = read_line();
      std::string_view rest = line;
      const std::string_view word = take_word(rest);
      if (Reply reply = 0;
          word == "ok" && (rest.empty() || take_number(rest, reply)) && rest.empty()) {
        return reply;
      }
      const std::optional<Callback> callback = callback_words.find(word);
      std::uint64_t subject = 0;
      if (!callback || !take_number(rest, subject) || !rest.empty()) {
        reject(line, "'ok [NUMBER]' or an event");
      }
      const Id answer = report(*callback, subject);
      if (runs_hooks(*callback)) {
        channel_->send(fmt::format("resume {}\n", answer));
      }
    }
  }

private:
  [[noreturn]] static void reject(std::string_view line, std::string_view wanted) {
    throw PortFault(Stop::garbage,
                    fmt::format("the port wrote {:?} instead of {}", line.substr(0, 60), wanted));
  }

  /// Valid until the next read.
  std::string_view read_line() {
    for (;;) {
      const std::string_view waiting(incoming_.data() + start_, end_ - start_);
      if (const std::size_t length = waiting.find('\n'); length != std::string_view::npos) {
        start_ += length + 1;
        return waiting.substr(0, length);
      }
      if (waiting.size() == incoming_.size()) {
        throw PortFault(Stop::flood,
                        fmt::format("the port wrote {} bytes with no newline", waiting.size()));
      }
      std::memmove(incoming_.data(), waiting.data(), waiting.size());
      start_ = 0;
      end_ = waiting.size() + channel_->receive(std::span(incoming_).subspan(waiting.size()));
    }
  }

  std::unique_ptr<Channel> channel_;
  Capabilities capabilities_;
  std::string outgoing_;
  std::array<char, 4096> incoming_{};
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

} // namespace

std::unique_ptr<Port> open_line_port(std::unique_ptr<Channel> channel) {
  return std::make_unique<LinePort>(std::move(channel));
}

} // namespace assoc::kit
