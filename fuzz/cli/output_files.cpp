#include "output_files.hpp"

#include "input_error.hpp"
#include "input_files.hpp"
#include "printable.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <tuple>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace assoc::kit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path &path, int error) {
  throw InputError(
      fmt::format("{}: error: cannot write it: {}", path.string(), std::strerror(error)));
}

/// Closes the descriptor. Gives 0, or the error.
int write_all(int descriptor, std::string_view text) {
  if (descriptor < 0) {
    return errno;
  }
  ssize_t count = 0;
  while (!text.empty() && (count = write(descriptor, text.data(), text.size())) > 0) {
    text.remove_prefix(static_cast<std::size_t>(count));
  }
  const int error = !text.empty() || (fsync(descriptor) != 0 && errno != EINVAL) ? errno : 0;
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

void put(std::string_view text, std::FILE *stream) {
  std::ignore = std::fputs(printable(text).c_str(), stream);
  std::ignore = std::fflush(stream);
}

} // namespace

bool is_stream(const std::string &path) {
  std::error_code counts_as_absent;
  return fs::is_other(path, counts_as_absent) || path.starts_with("/dev/std") ||
         path.starts_with("/dev/fd/");
}

void write_file(const std::string &path, std::string_view text) {
  std::error_code shown_by_the_write;
  const fs::file_status old = fs::status(path, shown_by_the_write);
  if (is_stream(path)) {
    if (const int error = write_all(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), text)) {
      fail(path, error);
    }
    return;
  }
  fs::create_directories(fs::path(path).parent_path(), shown_by_the_write);
  const fs::path real = fs::exists(old) ? fs::canonical(path) : fs::path(path);
  const fs::path draft = real.parent_path() / fmt::format(".assoc-{}.draft", getpid());
  int error = write_all(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666), text);
  if (error == 0 && fs::exists(old)) {
    fs::permissions(draft, old.permissions(), shown_by_the_write);
  }
  error = error == 0 && std::rename(draft.c_str(), real.c_str()) != 0 ? errno : error;
  if (error != 0) {
    unlink(draft.c_str());
    fail(path, error);
  }
}

void try_path(const fs::path &path, bool is_folder) {
  std::error_code counts_as_absent;
  fs::path nearest = fs::absolute(path);
  if (!is_folder && fs::exists(nearest, counts_as_absent)) {
    if (fs::is_directory(nearest) || access(nearest.c_str(), W_OK) != 0) {
      fail(path, fs::is_directory(nearest) ? EISDIR : errno);
    }
    nearest = fs::canonical(nearest).parent_path();
  }
  while (!fs::exists(nearest, counts_as_absent)) {
    nearest = nearest.parent_path();
  }
  std::string probe = nearest / ".assoc-XXXXXX";
  const int error = write_all(mkstemp(probe.data()), "");
  unlink(probe.c_str());
  if (error != 0) {
    fail(path, error);
  }
}

bool is_same_file(const fs::path &left, const fs::path &right) {
  std::error_code no_such_file;
  return !left.empty() && !right.empty() &&
         (fs::equivalent(left, right, no_such_file) ||
          fs::absolute(left).lexically_normal() == fs::absolute(right).lexically_normal());
}

std::string save_new_file(const fs::path &folder, std::string_view stem, std::string_view ending,
                          std::string_view text) {
  std::error_code shown_by_the_write;
  fs::create_directories(folder, shown_by_the_write);
  for (int number = 1;; ++number) {
    std::string path = folder / fmt::format("{}{}.{}", stem,
                                            number == 1 ? "" : fmt::format("-{}", number), ending);
    // An empty file holds the name against other runs.
    const int error =
        write_all(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), "");
    if (error == 0) {
      try {
        write_file(path, text);
      } catch (const InputError &) {
        unlink(path.c_str());
        throw;
      }
      return path;
    }
    if (error != EEXIST) {
      fail(path, error);
    }
    if (fs::is_regular_file(path) && fs::file_size(path) == text.size() &&
        read_file(path) == text) {
      return path;
    }
  }
}

void show(std::string_view text) { put(text, stdout); }
void warn(std::string_view text) { put(text, stderr); }

} // namespace assoc::kit
