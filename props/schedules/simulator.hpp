// Relacy, behind plain functions. Its macros and its age keep it out of files that hold the store.
#pragma once

#include <cstddef>
#include <cstdint>

namespace simulator {

/// Two threads, with what comes before and after them.
struct Scenario {
  const char *name;
  void (*before)();
  void (*thread)(unsigned index);
  void (*after)();
};

/// Whether every schedule tried was free of races, failed checks and livelock.
bool run(const Scenario &chosen, unsigned schedules);

/// An access of so many `bytes`. Those within one aligned `unit` count as one memory location.
struct Size {
  std::size_t bytes;
  std::size_t unit;
};

// Each of these may switch threads, and a load may give any value that the memory model allows.
std::uint64_t load(const void *address, Size size, bool acquire);
void store(void *address, Size size, std::uint64_t value, bool release);
bool compare_exchange(std::uint64_t &cell, std::uint64_t expected, std::uint64_t desired,
                      bool acquire);
void full_fence();
void yield();
unsigned current_thread();

/// One of a few ordinary variables. Any two accesses that nothing orders are a race.
int read_plain(std::size_t index);
void write_plain(std::size_t index, int value);

void check(bool holds);

} // namespace simulator
