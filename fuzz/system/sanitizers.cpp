#include "sanitizers.hpp"

#include "process_info.hpp"
#include "shell.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <dlfcn.h>
#include <unistd.h>

namespace assoc::kit {
namespace {

template <class Function> Function *find(const char *name) {
  return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

// Looked up before any thread races, since dlsym takes a lock.
const auto tsan_release = find<void(void *)>("__tsan_release");
const auto tsan_acquire = find<void(void *)>("__tsan_acquire");
const auto heap_bytes = find<std::size_t()>("__sanitizer_get_current_allocated_bytes");
const auto leak_check = find<int()>("__lsan_do_recoverable_leak_check");

/// The user's own settings come last, and so win.
void add_options(const char *variable, const std::string &options) {
  const char *theirs = std::getenv(variable);
  setenv(variable, (options + (theirs == nullptr ? "" : std::string(":") + theirs)).c_str(), 1);
}

/// The runtime that a library is linked to or, as clang leaves that to the program, calls.
std::string runtime_for(const std::string &library) {
  std::ostringstream stream;
  stream << std::ifstream(library, std::ios::binary).rdbuf();
  const std::string bytes = std::move(stream).str();
  for (const std::string name : {"asan", "tsan", "lsan"}) {
    for (const std::string &start : {"lib" + name + ".so.", "libclang_rt." + name}) {
      if (const std::size_t at = bytes.find('\0' + start); at != std::string::npos) {
        std::istringstream libraries(output_of("ldd " + shell_word(library)));
        for (std::string word; libraries >> word;) {
          if (word.find('/' + start) != std::string::npos) {
            return word;
          }
        }
        return &bytes[at + 1];
      }
    }
    if (bytes.find(fmt::format("{0}__{1}_init{0}", '\0', name)) == std::string::npos) {
      continue;
    }
    const std::size_t version = bytes.find("clang version ");
    const std::string major =
        version == std::string::npos ? "" : bytes.substr(version + 14, 2); // Checked below.
    std::istringstream paths(output_of(
        fmt::format("for c in {} clang; do $c -print-file-name=libclang_rt.{}-$(uname -m).so; done",
                    shell_word("clang-" + major), name)));
    for (std::string path; std::getline(paths, path);) {
      if (path.starts_with('/')) {
        return path;
      }
    }
    throw std::runtime_error(
        fmt::format("{} needs clang's {} runtime, which was not found; link it with -shared-libsan",
                    library, name));
  }
  return "";
}

} // namespace

bool is_sanitized() { return heap_bytes != nullptr; }

std::optional<std::size_t> sanitizer_heap_in_use() { return heap_bytes(); }

bool sanitizer_finds_leaks() { return leak_check != nullptr && leak_check() != 0; }

void sanitizer_release(void *token) {
  if (tsan_release != nullptr) {
    tsan_release(token);
  }
}

void sanitizer_acquire(void *token) {
  if (tsan_acquire != nullptr) {
    tsan_acquire(token);
  }
}

void restart_with_sanitizer_of(const std::string &library, char **arguments) {
  const std::string runtime = is_sanitized() ? "" : runtime_for(library);
  const char *preloaded = std::getenv("LD_PRELOAD");
  if (runtime.empty()) {
    return;
  }
  if (preloaded != nullptr && std::string_view(preloaded).starts_with(runtime)) {
    throw std::runtime_error(fmt::format("{} needs {}, which cannot be loaded", library, runtime));
  }
  add_options("LD_PRELOAD", runtime);
  add_options("TSAN_OPTIONS", "halt_on_error=1:die_after_fork=0:report_signal_unsafe=0");
  execv(this_program().c_str(), arguments);
  throw std::runtime_error("cannot start again with " + runtime);
}

} // namespace assoc::kit
