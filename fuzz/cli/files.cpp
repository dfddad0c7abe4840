#include "files.hpp"

#include "parse.hpp"
#include "words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace assoc {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE *file) const { std::ignore = std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail(const std::string &path, std::string_view problem) {
  throw InputError(fmt::format("{}: error: {}", path, problem));
}

void write_all(const File &file, const std::string &path, std::string_view text) {
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fflush(file.get()) != 0) {
    fail(path, fmt::format("cannot write it: {}", std::strerror(errno)));
  }
}

std::vector<std::string> traces_under(const std::string &folder) {
  std::vector<std::string> files;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder)) {
    // Hidden files are editors' locks, and the ._ twins that macOS leaves in archives.
    if (same_word(entry.path().extension().string(), ".trace") && !entry.is_directory() &&
        !entry.path().filename().string().starts_with('.')) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) {
    fail(folder, "this folder holds no .trace files");
  }
  std::ranges::sort(files);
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

void write_file(const std::string &path, std::string_view text) {
  std::error_code shown_by_the_write;
  fs::create_directories(fs::path(path).parent_path(), shown_by_the_write);
  write_all(File(std::fopen(path.c_str(), "wb")), path, text);
}

std::string save_new_trace(const fs::path &folder, std::string_view stem, std::string_view text) {
  std::error_code shown_by_the_write;
  fs::create_directories(folder, shown_by_the_write);
  for (int number = 1;; ++number) {
    std::string path =
        folder / fmt::format("{}{}.trace", stem, number == 1 ? "" : fmt::format("-{}", number));
    const File file(std::fopen(path.c_str(), "wbx"));
    if (file || errno != EEXIST) {
      write_all(file, path, text);
      return path;
    }
    if (fs::is_regular_file(path) && fs::file_size(path) == text.size() &&
        read_file(path) == text) {
      return path;
    }
  }
}

Trace read_trace(const std::string &path) {
  Trace trace = parse_trace(path, read_file(path));
  if (trace.commands.empty()) {
    throw InputError(path, 1, "this trace has no commands");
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

} // namespace assoc
