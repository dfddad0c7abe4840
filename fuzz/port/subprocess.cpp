#include "subprocess.hpp"

#include "input_error.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <tuple>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace assoc::kit {
namespace {

// How a shell says that it could not run a command, or that a signal ended it.
constexpr int not_executable = 126;
constexpr int not_found = 127;
constexpr int signal_base = 128;

class Subprocess final : public Channel {
public:
  explicit Subprocess(const std::string &command) : command_(command) {
    std::array<int, 2> input{};
    std::array<int, 2> output{};
    if (pipe(input.data()) != 0 || pipe(output.data()) != 0 || (child_ = fork()) < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot start the port");
    }
    if (child_ == 0) {
      dup2(input[0], STDIN_FILENO);
      dup2(output[1], STDOUT_FILENO);
      for (const int descriptor : {input[0], input[1], output[0], output[1]}) {
        close(descriptor);
      }
      rlimit stack{}; // The usual one, and not the checker's own.
      getrlimit(RLIMIT_STACK, &stack);
      stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, 8 << 20);
      setrlimit(RLIMIT_STACK, &stack);
      std::ignore = std::signal(SIGPIPE, SIG_DFL);
      execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
      _exit(not_found);
    }
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    close(input[0]);
    close(output[1]);
    to_child_ = input[1];
    from_child_ = output[0];
  }

  Subprocess(const Subprocess &) = delete;
  Subprocess &operator=(const Subprocess &) = delete;
  ~Subprocess() override {
    close(to_child_);
    close(from_child_);
  }

  /// A failure shows at the next receive, after whatever the port wrote before it ended.
  void send(std::string_view bytes) override {
    std::ignore = write(to_child_, bytes.data(), bytes.size());
  }

  std::size_t receive(std::span<char> buffer) override {
    if (const ssize_t count = read(from_child_, buffer.data(), buffer.size()); count > 0) {
      has_spoken_ = true;
      return static_cast<std::size_t>(count);
    }
    int status = 0;
    waitpid(child_, &status, 0);
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (!has_spoken_ && (code == not_found || code == not_executable)) {
      throw InputError(fmt::format("cannot run the port command '{}'", command_));
    }
    throw fault_from_status(status);
  }

private:
  std::string command_;
  pid_t child_ = 0;
  int to_child_ = -1;
  int from_child_ = -1;
  bool has_spoken_ = false;
};

} // namespace

std::unique_ptr<Channel> start_subprocess(const std::string &command) {
  return std::make_unique<Subprocess>(command);
}

PortFault fault_from_status(int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - signal_base;
  if (signal > 0 && signal < NSIG) {
    return {Stop::crash, fmt::format("the port crashed: {}", strsignal(signal))};
  }
  return {Stop::exit, fmt::format("the port exited with status {}", WEXITSTATUS(status))};
}

} // namespace assoc::kit
