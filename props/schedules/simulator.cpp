#include "simulator.hpp"

#include <climits>
#include <cstring>
#include <sstream>

#include <relacy/relacy.hpp>

namespace simulator {
namespace {

constexpr std::size_t most_words = 500;

const Scenario *scenario = nullptr;
bool racing = false;

/// Each aligned unit that the threads touch gets a simulated twin, which holds how it differs from
/// its first contents. Real memory always has the latest write, for the reads that a lock covers.
struct Memory : rl::test_suite<Memory, 2> {
  static Memory *current;

  rl::atomic<std::uint64_t> twins[most_words];
  char *words[most_words];
  std::uint64_t first_contents[most_words];
  std::size_t used;
  rl::var<int> plain[8];

  // Left to itself the scheduler keeps threads in step, so a short get would only ever meet the
  // start of a long write. So in each run each thread stalls once, anywhere, for any length.
  rl::atomic<int> idle;
  int steps_until_stall[2];

  void step() {
    int &left = steps_until_stall[rl::thread_index()];
    left =
        left == INT_MAX ? static_cast<int>(rl::rand(rl::thread_index() == 0 ? 24 : 200)) : left - 1;
    for (unsigned stall = left == 0 ? rl::rand(1U << rl::rand(10)) : 0; stall > 0; --stall) {
      idle.load(rl::mo_relaxed, RL_INFO);
    }
  }

  std::size_t twin_of(const void *address, std::size_t unit) {
    step();
    auto *word = reinterpret_cast<char *>(reinterpret_cast<std::uintptr_t>(address) & ~(unit - 1));
    for (std::size_t index = 0; index < used; ++index) {
      if (words[index] == word) {
        return index;
      }
    }
    RL_ASSERT(used < most_words);
    words[used] = word;
    first_contents[used] = 0;
    std::memcpy(&first_contents[used], word, unit);
    return used++;
  }

  void before() {
    current = this;
    used = 0;
    steps_until_stall[0] = steps_until_stall[1] = INT_MAX;
    idle.store(0, rl::mo_relaxed, RL_INFO);
    racing = false;
    for (auto &twin : twins) {
      twin.store(0, rl::mo_relaxed, RL_INFO);
    }
    for (auto &variable : plain) {
      variable(RL_INFO) = 0;
    }
    scenario->before();
    racing = true;
  }
  static void thread(unsigned index) { scenario->thread(index); }
  static void after() {
    racing = false;
    scenario->after();
  }
};

Memory *Memory::current = nullptr;

std::size_t offset_in_word(const void *address, Size size) {
  return reinterpret_cast<std::uintptr_t>(address) % size.unit;
}

} // namespace

bool run(const Scenario &chosen, unsigned schedules) {
  scenario = &chosen;
  std::ostringstream unwanted;
  rl::test_params parameters;
  parameters.iteration_count = schedules;
  parameters.execution_depth_limit = 20000;
  parameters.output_stream = parameters.progress_stream = &unwanted;
  parameters.output_history = false;
  return rl::simulate<Memory>(parameters);
}

std::uint64_t load(const void *address, Size size, bool acquire) {
  std::uint64_t word = 0;
  if (racing) {
    Memory &memory = *Memory::current;
    const std::size_t index = memory.twin_of(address, size.unit);
    word = memory.twins[index].load(acquire ? rl::mo_acquire : rl::mo_relaxed, RL_INFO) ^
           memory.first_contents[index];
    address = reinterpret_cast<const char *>(&word) + offset_in_word(address, size);
  }
  std::uint64_t value = 0;
  std::memcpy(&value, address, size.bytes);
  return value;
}

void store(void *address, Size size, std::uint64_t value, bool release) {
  if (racing) {
    Memory &memory = *Memory::current;
    const std::size_t index = memory.twin_of(address, size.unit);
    std::uint64_t word = 0;
    std::memcpy(&word, memory.words[index], size.unit);
    std::memcpy(reinterpret_cast<char *>(&word) + offset_in_word(address, size), &value,
                size.bytes);
    memory.twins[index].store(word ^ memory.first_contents[index],
                              release ? rl::mo_release : rl::mo_relaxed, RL_INFO);
  }
  std::memcpy(address, &value, size.bytes);
}

bool compare_exchange(std::uint64_t &cell, std::uint64_t expected, std::uint64_t desired,
                      bool acquire) {
  bool exchanged = cell == expected;
  if (racing) {
    Memory &memory = *Memory::current;
    const std::size_t index = memory.twin_of(&cell, sizeof(cell));
    std::uint64_t difference = expected ^ memory.first_contents[index];
    exchanged = memory.twins[index].compare_exchange_strong(
        difference, desired ^ memory.first_contents[index],
        acquire ? rl::mo_acquire : rl::mo_relaxed, RL_INFO, rl::mo_relaxed, RL_INFO);
  }
  cell = exchanged ? desired : cell;
  return exchanged;
}

void full_fence() {
  if (racing) {
    rl::atomic_thread_fence(rl::mo_seq_cst, RL_INFO);
  }
}

void yield() { rl::yield(1, RL_INFO); }
unsigned current_thread() { return racing ? rl::thread_index() : 0; }
int read_plain(std::size_t index) { return Memory::current->plain[index](RL_INFO); }
void write_plain(std::size_t index, int value) { Memory::current->plain[index](RL_INFO) = value; }
void check(bool holds) { RL_ASSERT(holds); }

} // namespace simulator
