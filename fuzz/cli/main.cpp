#include "commands.hpp"
#include "enumerate.hpp"
#include "input_error.hpp"
#include "output_files.hpp"
#include "surroundings.hpp"
#include "threads.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <charconv>
#include <iostream>
#include <sstream>

namespace assoc::kit {
namespace {

constexpr const char *examples = R"(Examples:
  assoc check                                  check the built-in store
  assoc check --objc /usr/local/lib/libobjc.so
  assoc check --port ./libmine.so --level core
  assoc check --port-cmd 'python3 mine.py' --html report.html
  assoc fuzz --port glib --seconds 60 --seed 7
  assoc replay assoc-failures/ --port glib

Exit status: 0 conforms, 1 breaks a rule or an expectation, 2 bad usage or input, 3 inconclusive.)";

/// CLI11 would wrap a negative number round, clamp one that is too large, and read 010 as octal.
CLI::Validator whole_number() {
  return {[](std::string &text) {
            std::uint64_t number = 0;
            const auto [end, error] =
                std::from_chars(text.data(), text.data() + text.size(), number);
            if (error != std::errc{} || *end != '\0') {
              return text + " is not a whole number below 2^64";
            }
            text = std::to_string(number);
            return std::string();
          },
          ""};
}

CLI::Validator seconds_from(double least) {
  return {[least](const std::string &text) {
            const double seconds = std::strtod(text.c_str(), nullptr);
            return seconds >= least && seconds <= 1e8
                       ? ""
                       : fmt::format("{} is not from {} to 1e8 seconds", text, least);
          },
          ""};
}

void add_port_options(CLI::App &command, Options &options) {
  command
      .add_option("--port", options.ports, "A built-in port or a shared library (default: dense)")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("--objc", options.runtimes, "An Objective-C runtime's shared library")
      ->type_name("LIBRARY")
      ->allow_extra_args(false);
  command
      .add_option("--port-cmd", options.port_commands,
                  "A shell command that speaks the line protocol")
      ->type_name("COMMAND")
      ->allow_extra_args(false);
  command
      .add_option_function<std::string>(
          "--level",
          [&](const std::string &name) {
            options.level = level_words.find(name).value_or(Level::safe);
          },
          "The highest level of rule to check (default: safe)")
      ->transform(CLI::IsMember({"core", "objc4", "safe"}, CLI::ignore_case).description(""))
      ->type_name("core|objc4|safe");
  command
      .add_option("--known-failures", options.known_failures,
                  "The bugs that the port is known to have")
      ->type_name("FILE");
  command.add_option("--timeout", options.timeout, "How long a port may be silent (default: 2)")
      ->type_name("SECONDS")
      ->check(seconds_from(0.01));
}

void add_report_options(CLI::App &command, Options &options) {
  add_port_options(command, options);
  command.add_option("--json", options.json, "Write a JSON report")->type_name("FILE");
  command.add_option("--junit", options.junit, "Write a JUnit XML report")->type_name("FILE");
  command.add_option("--html", options.html, "Write a page with a column for each port")
      ->type_name("FILE");
}

void add_search_options(CLI::App &command, Options &options) {
  add_report_options(command, options);
  command.add_option("--jobs", options.jobs, "Processes to use (default: one for each core)")
      ->type_name("N")
      ->transform(whole_number())
      ->check(CLI::Range(1, 1024).description(""));
  command.add_flag("--fail-fast", options.fail_fast, "Stop at the first failure");
  command.add_option("--save", options.save, "Where to save failures (default: assoc-failures)")
      ->type_name("FOLDER");
}

void add_random_search_options(CLI::App &command, Options &options, const char *seconds,
                               const char *seed) {
  add_search_options(command, options);
  command
      .add_option("--seconds", options.seconds,
                  fmt::format("How long each search lasts, shrinking aside (default: {})", seconds))
      ->type_name("N")
      ->check(seconds_from(0));
  command.add_option("--traces", options.traces, "Stop each search after this many traces")
      ->type_name("N")
      ->transform(whole_number());
  command
      .add_option("--seed", options.seed,
                  fmt::format("The same seed gives the same traces (default: {})", seed))
      ->type_name("N")
      ->transform(whole_number());
}

void add_explore_options(CLI::App &command, Options &options) {
  add_search_options(command, options);
  command.add_option("--depth", options.depth, "The most commands in a trace")
      ->type_name("N")
      ->required()
      ->transform(whole_number())
      ->check(CLI::Range(std::size_t{1}, Enumeration::most_depth).description(""));
  command
      .add_option_function<std::vector<int>>(
          "--shard",
          [&](const std::vector<int> &part) {
            if (part.size() != 2 || part[0] < 1 || part[0] > part[1]) {
              throw CLI::ValidationError("--shard", "give I/N, with I from 1 to N");
            }
            options.shard = part[0] - 1;
            options.shards = part[1];
          },
          "Check only the Ith of N equal parts")
      ->delimiter('/')
      ->type_name("I/N");
}

int run(int argc, char **argv) {
  CLI::App app(
      "Checks implementations of Objective-C associated objects against their specification.",
      "assoc");
  app.set_version_flag("--version", "assoc " ASSOC_VERSION);
  app.require_subcommand(0, 1)->footer(examples);
  Options options;
  options.jobs = processor_count();
  options.arguments = argv;
  ExitStatus (*chosen)(const Options &) = nullptr;
  const auto add = [&](const char *name, const char *summary,
                       decltype(chosen) function) -> CLI::App & {
    return *app.add_subcommand(name, summary)->footer("")->callback([&chosen, function] {
      chosen = function;
    });
  };
  const auto add_file = [&](CLI::App &command) {
    command.add_option("FILE", options.paths, "A trace")->required()->expected(1)->type_name("");
  };

  CLI::App &checking =
      add("check", "Run the corpus, fuzzing and races, and give a verdict for each rule", check);
  add_random_search_options(checking, options, "a fixed amount of work", "1");
  checking.add_flag("--no-corpus", options.no_corpus, "Leave out the built-in corpus");
  checking
      .add_option("--write-known-failures", options.write_known_failures,
                  "List this run's failures in a file")
      ->type_name("FILE");

  checking.add_option("PATH", options.paths, "A trace of your own, or a folder of them")
      ->type_name("");

  CLI::App &replaying = add("replay", "Replay trace files, and folders of them", replay);
  add_report_options(replaying, options);
  replaying.add_flag("--in-process", options.in_process,
                     "Run the port in this process, for a debugger");
  replaying.add_flag("--log", options.log, "Print every call and event");
  replaying.add_option("PATH", options.paths, "A trace, or a folder")->required()->type_name("");

  add_random_search_options(
      add("fuzz", "Generate traces; shrink and save each distinct failure", fuzz), options, "10",
      "random");
  add_random_search_options(add("stress", "Race threads, and check their histories", stress),
                            options, "10", "random");
  add_explore_options(
      add("explore", "Check every short trace over three objects and two keys", explore), options);

  CLI::App &shrinking =
      add("shrink", "Print the smallest trace that fails in the same way", shrink_file);
  add_port_options(shrinking, options);
  add_file(shrinking);

  add_file(add("outcomes", "List every legal result of a trace", list_outcomes));

  CLI::App &exporting =
      add("export", "Print a trace as an Objective-C program, or traces as JSON", export_traces);
  exporting.add_flag("--json", options.export_json, "JSON; with no PATH, of the built-in corpus");
  exporting.add_option("PATH", options.paths, "A trace; with --json, traces and folders")
      ->type_name("");

  add("ports", "List the built-in ports", list_ports);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    std::ostringstream complaint;
    const int status = app.exit(error, std::cout, complaint);
    warn(complaint.str());
    return status == 0 ? 0 : int(ExitStatus::bad_input);
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return int(ExitStatus::bad_input);
  }
  const ExitStatus status = chosen(options);
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && status == ExitStatus::conforms) {
    throw InputError("cannot write to standard output");
  }
  return int(status);
}

} // namespace
} // namespace assoc::kit

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): only if reporting fails.
  try {
    using namespace assoc::kit;
    settle_surroundings();
    return run(argc, argv);
  } catch (const std::exception &error) {
    std::string message = error.what();
    message.erase(message.find_last_not_of('\n') + 1);
    assoc::kit::warn((message.find(": error: ") == std::string::npos ? "assoc: error: " : "") +
                     message + "\n");
    return int(assoc::kit::ExitStatus::bad_input);
  }
}
