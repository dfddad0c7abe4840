#include "report_files.hpp"

#include "input_error.hpp"
#include "input_files.hpp"
#include "output_files.hpp"

#include <fmt/format.h>

#include <array>
#include <exception>
#include <functional>

namespace assoc::kit {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::string Options::*path;
  std::string_view option;
  std::string_view mark; // Near the start of every report of this kind.
  std::string (*text)(std::span<const Report>);
};

constexpr std::array<Format, 3> formats{{{&Options::json, "--json", "\"ports\"", reports_json},
                                         {&Options::junit, "--junit", "<testsuites", reports_junit},
                                         {&Options::html, "--html", html_title, reports_html}}};

/// One bad path must not leave an older report standing at another.
void for_each_report(const Options &options,
                     const std::function<void(const Format &, const std::string &)> &write) {
  std::exception_ptr first_error;
  for (const Format &format : formats) {
    try {
      if (!(options.*format.path).empty()) {
        write(format, options.*format.path);
      }
    } catch (const InputError &) {
      first_error = first_error ? first_error : std::current_exception();
    }
  }
  if (first_error) {
    std::rethrow_exception(first_error);
  }
}

void refuse_to_replace(const Options &options, const Format &format, const std::string &path) {
  std::vector<std::string> others = options.paths;
  others.insert(others.end(), {options.known_failures, options.write_known_failures});
  for (const Format &other : formats) {
    others.push_back(&other == &format ? "" : options.*other.path);
  }
  if (std::ranges::any_of(others,
                          [&](const std::string &other) { return is_same_file(path, other); })) {
    throw InputError(fmt::format(
        "{}: error: this run has another use for it, so {} cannot write it", path, format.option));
  }
  const std::string start = fs::exists(path) ? read_file(path).substr(0, 300) : "";
  if (!start.empty() &&
      (start.find_first_of("{<") != 0 || start.find(format.mark) == std::string::npos)) {
    throw InputError(fmt::format("{}: error: this is not a report, so {} will not replace it", path,
                                 format.option));
  }
}

} // namespace

void prepare_outputs(const Options &options) {
  Report unfinished{"assoc", std::string(level_words[options.level])};
  unfinished.cut_short("the run did not finish");
  for_each_report(options, [&](const Format &format, const std::string &path) {
    if (!is_stream(path)) {
      try_path(path, false);
      refuse_to_replace(options, format, path);
      write_file(path, format.text({&unfinished, 1}));
    }
  });
  if (options.save) {
    try_path(*options.save, true);
  }
  if (const std::string &path = options.write_known_failures; !path.empty() && !is_stream(path)) {
    try_path(path, false);
    if (fs::exists(path) && !is_same_file(path, options.known_failures)) {
      throw InputError(
          fmt::format("{}: error: this file exists; to update it and keep its reasons, "
                      "also pass it to --known-failures",
                      path));
    }
  }
}

void write_reports(const Options &options, std::span<const Report> reports) {
  for_each_report(options, [&](const Format &format, const std::string &path) {
    write_file(path, format.text(reports));
  });
}

} // namespace assoc::kit
