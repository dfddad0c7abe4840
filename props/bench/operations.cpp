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
#include <set>
#include <thread>
#include <vector>

namespace bench {
namespace {

enum class Layout : std::uint8_t {
  even,     // Owners are allocated one after another, and keys are evenly spaced.
  mixed,    // Other allocations lie between the owners, and keys are uneven.
  varied,   // The same, and an owner has any number of keys up to the most, though usually few.
  integers, // The owners are 1, 2, 3 and so on, and no objects.
};

struct Shape {
  std::size_t owners;
  std::size_t keys;
  bool atomic_counts = false;
  std::size_t threads = 1;
  bool shared = false; // Whether the threads use the same owners.
  Layout layout = Layout::even;
  bool operator==(const Shape &) const = default;

  [[nodiscard]] bool is_uneven() const {
    return layout == Layout::mixed || layout == Layout::varied;
  }
  [[nodiscard]] std::size_t keys_of(std::size_t owner_index) const {
    if (layout != Layout::varied) {
      return keys;
    }
    const std::uint64_t bits = assoc::dense::scrambled(owner_index);
    return 1 + ((bits >> 32) % (bits >> 62 == 0 ? keys : 3));
  }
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

struct Step {
  Object *owner;
  std::uint32_t key;  // An index.
  std::uint32_t keys; // How many the owner has.
};

/// One thread's objects, which that thread allocates, as it would in a program.
struct Crowd {
  struct alignas(64) Value : Object {};

  Crowd(const Shape &shape, std::size_t thread) {
    std::minstd_rand random(1);
    const auto make = [&] { return objects.emplace_back(std::make_unique<Object>()).get(); };
    objects.reserve(2 * shape.owners);
    owners.reserve(shape.owners);
    for (std::size_t index = 1; index <= shape.owners; ++index) {
      for (auto others = shape.is_uneven() ? random() % 3 : 0; others > 0; --others) {
        neighbours.emplace_back(8 + (random() % 120));
      }
      owners.push_back(shape.layout == Layout::integers
                           ? reinterpret_cast<Object *>((thread * shape.owners) + index)
                           : make());
    }
    std::generate_n(std::back_inserter(bare), std::min<std::size_t>(shape.owners, 1'000'000), make);
  }

  std::vector<std::unique_ptr<Object>> objects;
  std::vector<Object *> owners;
  std::vector<Object *> bare; // These get no entries.
  std::deque<std::vector<char>> neighbours;
  std::array<Value, 16> values;
  std::map<std::pair<bool, bool>, std::vector<Step>> steps; // By bareness and order.
  std::set<bool> warmed_up;                                 // By order.
};

/// Too long for a branch predictor to learn, and for large crowds, for a cache to hold.
std::vector<Step> make_steps(const std::vector<Object *> &owners, const Shape &shape,
                             bool random_order, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<Step> steps(
      std::bit_ceil(std::clamp<std::size_t>(owners.size() * shape.keys, 1 << 15, 1 << 21)));
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const std::size_t owner = (random_order ? random() : index) % owners.size();
    const auto keys = static_cast<std::uint32_t>(shape.keys_of(owner));
    steps[index] = {owners[owner], static_cast<std::uint32_t>(random() % keys), keys};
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
      keys[index] = key_at(index, shape.is_uneven());
    }
    crowds.resize(shape.threads);
    std::barrier all_made(static_cast<std::ptrdiff_t>(shape.threads));
    std::vector<std::jthread> threads;
    threads.reserve(crowds.size());
    for (auto &crowd : crowds) {
      threads.emplace_back([&] {
        crowd = std::make_unique<Crowd>(shape, &crowd - crowds.data());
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
      std::ranges::for_each(crowd->owners, [&](Object *owner) { contender.dealloc(owner); });
    }
  }

  void fill(assoc_policy wanted) {
    for (const auto &crowd : crowds) {
      for (std::size_t index = 0; policy != wanted && index < shape.owners; ++index) {
        give_keys(crowd->owners[index], shape.keys_of(index),
                  &crowd->values[index % crowd->values.size()], wanted);
      }
    }
    policy = wanted;
  }

  void give_keys(Object *owner, std::size_t count, Object *value, assoc_policy with) {
    for (std::size_t key = 0; key < count; ++key) {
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
    benchmark::DoNotOptimize(store.get(step.owner, world.keys[step.key]));
  };
  const auto replace = [&](Step step, std::size_t index) {
    store.set(step.owner, world.keys[step.key], value(index), ASSOC_RETAIN_NONATOMIC);
  };
  const auto renew = [&](Step step, std::size_t index) {
    store.dealloc(step.owner);
    world.give_keys(step.owner, step.keys, value(index), ASSOC_RETAIN_NONATOMIC);
  };
  const auto absent = static_cast<std::uint32_t>(world.shape.keys);
  // The first time round, tables grow to fit an extra key. A timing that caught part of that would
  // depend on its length, so each contender goes round once beforehand.
  const auto time = [&](auto operation) {
    if (row == Row::set_nil && own.warmed_up.insert(random_order).second) {
      std::ranges::for_each(steps, [&](Step step) { operation(step, 0); });
    }
    time_steps(state, steps, operation);
  };
  switch (row) {
  case Row::get:
    return time(get);
  case Row::miss:
    return time([&](Step step, std::size_t index) {
      get({step.owner, absent + static_cast<std::uint32_t>(index % 8), 0}, 0);
    });
  case Row::atomic_get:
    return time([&](Step step, std::size_t) {
      benchmark::DoNotOptimize(store.get_atomic(step.owner, world.keys[step.key]));
    });
  case Row::replace:
    return time(replace);
  case Row::set_nil:
    return time([&](Step step, std::size_t index) {
      replace({step.owner, absent, 0}, index);
      store.set(step.owner, world.keys[absent], nullptr, ASSOC_ASSIGN);
    });
  case Row::first_set:
    return time(renew);
  case Row::dealloc_bare:
    return time([&](Step step, std::size_t) { store.dealloc(step.owner); });
  case Row::mix:
    return time([&](Step step, std::size_t index) {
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
  const Shape shape{std::size_t(state.range(0)), std::size_t(state.range(1)),
                    state.range(2) != 0,         std::size_t(state.threads()),
                    state.range(3) != 0,         static_cast<Layout>(state.range(5))};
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
    if (shape.layout == Layout::integers && std::is_same_v<Contender, Peer<Design::glib>>) {
      return; // Its list lives in the object.
    }
    for (const Row row : rows) {
      for (const bool random_order : random_orders) {
        benchmark::RegisterBenchmark(fmt::format("op/who:{}/row:{}/order:{}", name,
                                                 row_names[std::size_t(row)],
                                                 random_order ? "random" : "allocation")
                                         .c_str(),
                                     time_row<Contender>, row, random_order)
            ->ArgNames({"owners", "keys", "atomic", "shared", "getter", "layout"})
            ->Args({long(shape.owners), long(shape.keys), long{shape.atomic_counts},
                    long{shape.shared}, long{row == Row::atomic_get}, long(shape.layout)})
            ->Setup(prepare<Contender>)
            ->Threads(int(shape.threads))
            ->Repetitions(repetitions)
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
        add({.owners = owners, .keys = keys, .layout = Layout::mixed}, all, {true});
      }
    }
    if (owners <= 1'000'000) {
      add({.owners = owners, .keys = 13, .layout = Layout::varied}, all, {true});
      for (const std::size_t keys : {5, 8, 13}) {
        add({owners, keys}, {get, replace}, {true});
      }
    }
    if (owners > 100 && owners <= 1'000'000) {
      add({owners, 1, true}, all, {true});
      add({owners, 1, false, 2}, {get, replace, first_set}, {true});
      add({owners, 1, true, 2, true}, {get, replace, mix}, {true});
      add({owners, 1, false, 2, false, Layout::integers}, {get, replace, first_set}, {true});
    }
  }
}

void finish_operations() { last_world.reset(); }

} // namespace bench
