#include "threads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <memory>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <unistd.h>
#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

namespace assoc::kit {

pthread_t start_thread(std::size_t stack_bytes, std::function<void()> work) {
  using Work = std::function<void()>;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const int error = pthread_create(
      &thread, &attributes,
      [](void *data) -> void * {
        (*std::unique_ptr<Work>(static_cast<Work *>(data)))();
        return nullptr;
      },
      new Work(std::move(work)));
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start a thread");
  }
  return thread;
}

namespace {
std::atomic<bool (*)()> yield_handler{nullptr};
}

void on_yield(bool (*handler)()) { yield_handler.store(handler, std::memory_order_relaxed); }

#ifdef __linux__

// The program's own definition comes before the C library's.
extern "C" int sched_yield() noexcept(noexcept(::sched_yield())) {
  const auto handler = yield_handler.load(std::memory_order_relaxed);
  // On a busy machine a thread that only yields gets so little time that its hang would be slow to
  // show. One that sleeps is timed by the clock.
  const timespec moment{0, 1'000};
  if (handler == nullptr || !handler()) {
    syscall(SYS_nanosleep, &moment, nullptr);
  }
  return 0;
}

namespace {

constexpr int futex_wait = 128;
constexpr int futex_wake = 129;

const cpu_set_t allowed = [] {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  return set;
}();

} // namespace

void Doorbell::ring() {
  rings_.fetch_add(1, std::memory_order_relaxed);
  syscall(SYS_futex, &rings_, futex_wake, 1, nullptr);
}

void Doorbell::wait(std::uint32_t heard, std::optional<std::chrono::microseconds> limit) {
  const std::array<long, 2> time{0, limit ? long(limit->count() * 1000) : 0};
  syscall(SYS_futex, &rings_, futex_wait, heard, limit ? time.data() : nullptr);
}

std::size_t processor_count() { return std::max(1, CPU_COUNT(&allowed)); }

std::size_t current_processor() {
  std::size_t nth = 0;
  for (int processor = std::min(sched_getcpu(), CPU_SETSIZE); processor-- > 0;) {
    nth += CPU_ISSET(processor, &allowed) ? 1 : 0;
  }
  return nth;
}

void keep_to_processor(std::optional<std::size_t> nth) {
  cpu_set_t set = allowed;
  for (std::size_t processor = 0, seen = 0; nth && processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &allowed) && seen++ != *nth % processor_count()) {
      CPU_CLR(processor, &set);
    }
  }
  sched_setaffinity(0, sizeof set, &set);
}

void sharpen_timers() { prctl(PR_SET_TIMERSLACK, 1); }

ThreadProbe ThreadProbe::of_this_thread() {
  ThreadProbe probe;
  probe.id_ = syscall(SYS_gettid);
  pthread_getcpuclockid(pthread_self(), &probe.clock_);
  return probe;
}

// It allocates nothing, since a stopped thread may hold the allocator's lock.
bool ThreadProbe::is_asleep() const {
  std::array<char, 128> text{};
  fmt::format_to_n(text.data(), text.size() - 1, "/proc/self/task/{}/stat", id_);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  const ssize_t size = read(file, text.data(), text.size());
  close(file);
  return size <= 0 || std::string_view(text.data(), size).find(") S") != std::string_view::npos;
}

std::chrono::nanoseconds ThreadProbe::processor_time() const {
  timespec time{};
  clock_gettime(clock_, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

#else

void Doorbell::ring() { rings_.fetch_add(1, std::memory_order_relaxed); }

void Doorbell::wait(std::uint32_t heard, std::optional<std::chrono::microseconds> limit) {
  const auto end = std::chrono::steady_clock::now() + limit.value_or(std::chrono::seconds(1));
  for (unsigned looks = 0; rings() == heard && std::chrono::steady_clock::now() < end; ++looks) {
    const timespec pause{0, looks < 1000 ? 1'000 : 1'000'000};
    nanosleep(&pause, nullptr);
  }
}

std::size_t processor_count() { return std::max(1U, std::thread::hardware_concurrency()); }
std::size_t current_processor() { return 0; }
void keep_to_processor(std::optional<std::size_t> /*nth*/) {}
void sharpen_timers() {}

ThreadProbe ThreadProbe::of_this_thread() { return {}; }
// Taking a slow thread for a blocked one only lets another run beside it.
bool ThreadProbe::is_asleep() const { return true; }
std::chrono::nanoseconds ThreadProbe::processor_time() const { return {}; }

#endif

} // namespace assoc::kit
