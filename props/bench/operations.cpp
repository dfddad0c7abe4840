// The cost of each operation, for each contender, over a grid of sizes.
#include "suites.hpp"

#include "contenders.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <barrier>
#include <deque>
#include <map>
#include <random>
#include <thread>
#include <vector>

namespace bench {
namespace {

struct Shape {
  std::size_t owners;
  std::size_t keys;
  bool atomic_counts = false;
  std::size_t threads = 1;
  bool shared = false; // Whether the threads use the same owners.
  bool mixed = false;  // Whether other allocations lie between the owners, and keys are uneven.
  bool operator==(const Shape &) const = default;
};

struct Step {
  Object *owner;
  const KeySlot *key;
};

/// One thread's objects, which that thread allocates, as it would in a program.
struct Crowd {
  struct alignas(64) Value : Object {};

  explicit Crowd(const Shape &shape) {
    std::minstd_rand random(1);
    std::generate_n(std::back_inserter(owners), shape.owners, [&] {
      for (auto others = shape.mixed ? random() % 3 : 0; others > 0; --others) {
        neighbours.emplace_back(8 + (random() % 120));
      }
      return std::make_unique<Object>();
    });
    std::generate_n(std::back_inserter(bare), std::min<std::size_t>(shape.owners, 1'000'000),
                    std::make_unique<Object>);
  }

  std::vector<std::unique_ptr<Object>> owners;
  std::vector<std::unique_ptr<Object>> bare; // These get no entries.
  std::deque<std::vector<char>> neighbours;
  std::array<Value, 16> values;
  std::map<std::pair<bool, bool>, std::vector<Step>> steps; // By bareness and order.
};

enum class Row : std::uint8_t {
  get,
  miss,
  atomic_get,
  replace,
  set_nil,
  first_set,
  dealloc_bare,
  mix
};
constexpr std::array row_names{"get",     "miss",      "atomic_get",   "replace",
                               "set_nil", "first_set", "dealloc_bare", "mix"};

/// Too long for a branch predictor to learn, and for large crowds, for a cache to hold.
std::vector<Step> make_steps(const std::vector<std::unique_ptr<Object>> &owners, const Shape &shape,
                             bool random_order, unsigned seed) {
  std::vector<const KeySlot *> keys;
  while (keys.size() < shape.keys) {
    keys.push_back(key_at(keys.size(), shape.mixed));
  }
  std::mt19937_64 random(seed);
  std::vector<Step> steps(
      std::bit_ceil(std::clamp<std::size_t>(owners.size() * keys.size(), 1 << 15, 1 << 21)));
  for (std::size_t index = 0; index < steps.size(); ++index) {
    steps[index] = {owners[(random_order ? random() : index) % owners.size()].get(),
                    keys[random() % keys.size()]};
  }
  return steps;
}

/// Filling takes longer than timing, so the last world is kept for the next row.
struct AnyWorld {
  virtual ~AnyWorld() = default;
  Shape shape{};
  std::vector<std::unique_ptr<Crowd>> crowds;
};
std::unique_ptr<AnyWorld> last_world;

template <class Contender> struct World : AnyWorld {
  explicit World(const Shape &wanted) : contender(host_callbacks(wanted.atomic_counts)) {
    shape = wanted;
    for (std::size_t index = 0; index < keys.size(); ++index) {
      keys[index] = key_at(index, shape.mixed);
    }
    crowds.resize(shape.threads);
    std::barrier all_made(static_cast<std::ptrdiff_t>(shape.threads));
    std::vector<std::jthread> threads;
    threads.reserve(crowds.size());
    for (auto &crowd : crowds) {
      threads.emplace_back([&] {
        crowd = std::make_unique<Crowd>(shape);
        all_made.arrive_and_wait();
      });
    }
    threads.clear();
    fill(ASSOC_RETAIN_NONATOMIC);
  }
  World(const World &) = delete;
  World &operator=(const World &) = delete;
  ~World() override {
    for (const auto &crowd : crowds) {
      std::ranges::for_each(crowd->owners,
                            [&](const auto &owner) { contender.dealloc(owner.get()); });
    }
  }

  void fill(assoc_policy wanted) {
    for (const auto &crowd : crowds) {
      for (std::size_t index = 0; policy != wanted && index < shape.owners; ++index) {
        give_keys(crowd->owners[index].get(), &crowd->values[index % crowd->values.size()], wanted);
      }
    }
    policy = wanted;
  }

  void give_keys(Object *owner, Object *value, assoc_policy with) {
    for (std::size_t key = 0; key < shape.keys; ++key) {
      contender.set(owner, keys[key], value, with);
    }
  }

  Contender contender;
  std::array<const KeySlot *, 64> keys{};
  assoc_policy policy = ASSOC_ASSIGN;
};

template <class Operation>
void time_steps(benchmark::State &state, const std::vector<Step> &steps, Operation operation) {
  constexpr std::size_t batch = 1024;
  // Each run goes on from the last, so that none finds its steps already in the cache.
  thread_local std::size_t start = 0;
  for (; state.KeepRunningBatch(batch); start += batch) {
    const Step *first = &steps[start % steps.size()];
    for (std::size_t index = 0; index < batch; ++index) {
      operation(first[index], index);
    }
  }
}

template <class Contender> void time_row(benchmark::State &state, Row row, bool random_order) {
  auto &world = static_cast<World<Contender> &>(*last_world);
  Contender &store = world.contender;
  Crowd &own = *world.crowds[state.thread_index()];
  const Crowd &crowd = world.shape.shared ? *world.crowds[0] : own;
  std::vector<Step> &steps = own.steps[{row == Row::dealloc_bare, random_order}];
  if (steps.empty()) {
    steps = make_steps(row == Row::dealloc_bare ? crowd.bare : crowd.owners, world.shape,
                       random_order, state.thread_index());
  }
  const auto value = [&](std::size_t index) { return &own.values[index % own.values.size()]; };
  const auto get = [&](Step step, std::size_t) {
    benchmark::DoNotOptimize(store.get(step.owner, step.key));
  };
  const auto replace = [&](Step step, std::size_t index) {
    store.set(step.owner, step.key, value(index), ASSOC_RETAIN_NONATOMIC);
  };
  const auto renew = [&](Step step, std::size_t index) {
    store.dealloc(step.owner);
    world.give_keys(step.owner, value(index), ASSOC_RETAIN_NONATOMIC);
  };
  const KeySlot *const *absent = &world.keys[world.shape.keys];
  switch (row) {
  case Row::get:
    return time_steps(state, steps, get);
  case Row::miss:
    return time_steps(state, steps, [&](Step step, std::size_t index) {
      get({step.owner, absent[index % 8]}, 0);
    });
  case Row::atomic_get:
    return time_steps(state, steps, [&](Step step, std::size_t) {
      benchmark::DoNotOptimize(store.get_atomic(step.owner, step.key));
    });
  case Row::replace:
    return time_steps(state, steps, replace);
  case Row::set_nil:
    return time_steps(state, steps, [&](Step step, std::size_t index) {
      replace({step.owner, *absent}, index);
      store.set(step.owner, *absent, nullptr, ASSOC_ASSIGN);
    });
  case Row::first_set:
    return time_steps(state, steps, renew);
  case Row::dealloc_bare:
    return time_steps(state, steps, [&](Step step, std::size_t) { store.dealloc(step.owner); });
  case Row::mix:
    return time_steps(state, steps, [&](Step step, std::size_t index) {
      if (index % 64 == 0) {
        renew(step, index);
      } else {
        index % 8 == 4 ? replace(step, index) : get(step, index);
      }
    });
  }
}

/// Setup takes a plain function, so what it needs travels as the benchmark's arguments.
template <class Contender> void prepare(const benchmark::State &state) {
  const Shape shape{std::size_t(state.range(0)),  std::size_t(state.range(1)), state.range(2) != 0,
                    std::size_t(state.threads()), state.range(3) != 0,         state.range(5) != 0};
  if (dynamic_cast<World<Contender> *>(last_world.get()) == nullptr || last_world->shape != shape) {
    last_world.reset();
    last_world = std::make_unique<World<Contender>>(shape);
  }
  static_cast<World<Contender> &>(*last_world)
      .fill(state.range(4) != 0 ? ASSOC_RETAIN : ASSOC_RETAIN_NONATOMIC);
}

void add(const Shape &shape, std::initializer_list<Row> rows,
         std::initializer_list<bool> random_orders) {
  for_each_contender([&]<class Contender>(const char *name, std::type_identity<Contender>) {
    for (const Row row : rows) {
      for (const bool random_order : random_orders) {
        benchmark::RegisterBenchmark(fmt::format("op/who:{}/row:{}/order:{}", name,
                                                 row_names[std::size_t(row)],
                                                 random_order ? "random" : "allocation")
                                         .c_str(),
                                     time_row<Contender>, row, random_order)
            ->ArgNames({"owners", "keys", "atomic", "shared", "getter", "mixed"})
            ->Args({long(shape.owners), long(shape.keys), long{shape.atomic_counts},
                    long{shape.shared}, long{row == Row::atomic_get}, long{shape.mixed}})
            ->Setup(prepare<Contender>)
            ->Threads(int(shape.threads))
            ->UseRealTime();
      }
    }
  });
}

} // namespace

void add_operations(const std::vector<std::size_t> &owner_counts) {
  using enum Row;
  const auto all = {get, miss, dealloc_bare, replace, mix, first_set, set_nil, atomic_get};
  for (const std::size_t owners : owner_counts) {
    for (const std::size_t keys : {1, 2, 4, 11, 48}) {
      if (owners * keys <= 12'000'000) {
        add({owners, keys}, all, {true, false});
      }
      if (owners * keys <= 4'000'000) {
        add({.owners = owners, .keys = keys, .mixed = true}, all, {true});
      }
    }
    if (owners > 100 && owners <= 1'000'000) {
      add({owners, 1, true}, all, {true});
      add({owners, 1, false, 2}, {get, replace, first_set}, {true});
      add({owners, 1, true, 2, true}, {get, replace, mix}, {true});
    }
  }
}

void finish_operations() { last_world.reset(); }

} // namespace bench
