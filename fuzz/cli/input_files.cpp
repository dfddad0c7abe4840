#include "input_files.hpp"

#include "output_files.hpp"
#include "parse.hpp"
#include "words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <set>

namespace assoc::kit {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE *file) const { std::ignore = std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail(const std::string &path, std::string_view problem) {
  throw InputError(fmt::format("{}: error: {}", path, problem));
}

/// `above` holds the folders on the way here, so that a link back to one of them is not followed.
void find_traces(const fs::path &folder, std::vector<fs::path> above,
                 std::vector<std::string> &files) {
  std::error_code error;
  above.push_back(fs::canonical(folder));
  const std::set<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
  if (error) {
    fail(folder, fmt::format("cannot read it: {}", error.message()));
  }
  for (const fs::path &path : entries) {
    // Hidden files are editors' locks, and the ._ twins that macOS leaves in archives.
    const bool is_hidden = path.filename().string().starts_with('.');
    if (fs::is_directory(path, error) && std::ranges::count(above, fs::canonical(path)) == 0) {
      find_traces(path, above, files);
    } else if (same_word(path.extension().string(), ".trace") && !is_hidden) {
      files.push_back(path);
    } else if (!fs::exists(path, error) && !is_hidden) {
      fail(path, "this link leads nowhere");
    } else {
      const char *if_visible = fs::is_directory(path) ? "a loop" : "not a .trace file";
      warn(fmt::format("{}: note: left out, since it is {}\n", path.string(),
                       is_hidden ? "hidden" : if_visible));
    }
  }
}

std::vector<std::string> traces_under(const std::string &folder) {
  std::vector<std::string> files;
  find_traces(folder, {}, files);
  if (files.empty()) {
    fail(folder, "this folder holds no .trace files");
  }
  return files;
}

} // namespace

std::string read_file(const std::string &path) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string text;
  std::error_code no_size;
  const std::uintmax_t size = fs::file_size(path, no_size);
  std::array<char, 65536> buffer{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if ((no_size ? text.size() : size) > limits::file_bytes) {
      fail(path, fmt::format("a file may be at most {} MiB", limits::file_bytes >> 20));
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    fail(path, fmt::format("cannot read it: {}", std::strerror(errno)));
  }
  return text;
}

Trace read_trace(const std::string &path) {
  Trace trace = parse_trace(path, read_file(path));
  if (trace.commands.empty()) {
    throw InputError(path, 1, "this trace has no commands");
  }
  for (const Slip &slip : trace.slips) {
    warn(fmt::format("{}:{}: warning: {}\n", path, slip.line, slip.problem));
  }
  return trace;
}

std::vector<Trace> read_traces(std::span<const std::string> paths) {
  std::vector<Trace> traces;
  for (const std::string &path : paths) {
    for (const std::string &file :
         fs::is_directory(path) ? traces_under(path) : std::vector{path}) {
      traces.push_back(read_trace(file));
    }
  }
  return traces;
}

std::vector<Trace> builtin_corpus() {
  std::vector<Trace> traces;
#define TRACE(file, text) traces.push_back(parse_trace(file, text));
#include "corpus.inc"
#undef TRACE
  return traces;
}

} // namespace assoc::kit
