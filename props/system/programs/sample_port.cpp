// A small runtime that shares nothing with the model or the store. QUIRKS names ways in which it is
// unusual but correct, and BUG names faults.
#include <assoc/port.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <unistd.h>

namespace {

bool is_named(const char *variable, const char *name) {
  const char *names = std::getenv(variable);
  return names != nullptr &&
         (' ' + std::string(names) + ' ').find(' ' + std::string(name) + ' ') != std::string::npos;
}
#define SWITCH(variable, name)                                                                     \
  ([] {                                                                                            \
    static const bool on = is_named(variable, name);                                               \
    return on;                                                                                     \
  }())
#define QUIRK(name) SWITCH("QUIRKS", name)
#define BUG(name) SWITCH("BUG", name)

struct Object {
  std::uint32_t id = 0;
  std::atomic<long> references{1};
  std::atomic<bool> is_dying{false};
  std::atomic<bool> is_flagged{false};
  int weak_slots = 0;
};

struct Entry {
  Object *value = nullptr;
  std::uint64_t policy = 0;

  [[nodiscard]] bool holds() const { return value != nullptr && (policy & 1) != 0; }
  [[nodiscard]] bool is_atomic() const { return value != nullptr && (policy & 0x300) != 0; }
  [[nodiscard]] bool is_system() const { return (policy & 0x10000) != 0; }
};

struct Slot {
  Object *object = nullptr;
  std::uint32_t id = 0; // Another object may have the address by now.
  bool is_lost = false;
};

struct Lock {
  void lock() { QUIRK("recursive-lock") ? recursive.lock() : plain.lock(); }
  void unlock() { QUIRK("recursive-lock") ? recursive.unlock() : plain.unlock(); }
  bool try_lock() { return plain.try_lock(); }
  std::mutex plain;
  std::recursive_mutex recursive;
};

struct State {
  std::deque<Object> memory;
  std::vector<Object *> by_id{nullptr};
  std::vector<Object *> vacant;
  std::unordered_map<Object *, std::map<std::uint64_t, Entry>> table;
  std::unordered_map<std::uint64_t, Slot> slots;
};

assoc_report report;
State state;
Lock lock;
long resets = 0;
bool is_haunted = false;
thread_local std::vector<std::deque<Object *>> pools;

void release(Object *object);

Object *retain(Object *object) {
  if (++object->references == 0x10000 && BUG("16-bit-count")) {
    object->references = 1;
  }
  return object;
}

void autorelease(Object *object) {
  if (pools.back().size() != 505 || !BUG("pool-page")) {
    pools.back().push_back(object);
  }
}

Object *make() {
  const bool reuses = QUIRK("eager-reuse") && !state.vacant.empty();
  Object *object = reuses ? std::construct_at(state.vacant.back()) : &state.memory.emplace_back();
  state.vacant.resize(state.vacant.size() - (reuses ? 1 : 0));
  object->id = static_cast<std::uint32_t>(state.by_id.size());
  return state.by_id.emplace_back(object);
}

/// False if the owner had no entries.
bool clear(Object *owner, bool system_too) {
  std::array<std::vector<Object *>, 2> batches;
  std::unique_lock guard(lock);
  const auto found = state.table.find(owner);
  if (found == state.table.end()) {
    return false;
  }
  std::erase_if(found->second, [&](const auto &keyed) {
    const bool goes = system_too || !keyed.second.is_system();
    if (goes && keyed.second.holds()) {
      batches[keyed.second.is_system() ? 1 : 0].push_back(keyed.second.value);
    }
    return goes;
  });
  if (found->second.empty()) {
    BUG("leaks-tables") ? void(new auto(state.table.extract(found)))
                        : void(state.table.erase(found));
  }
  guard.unlock();
  for (std::vector<Object *> &batch : batches) {
    if (QUIRK("backwards")) {
      std::ranges::reverse(batch);
    } else if (QUIRK("shuffled")) {
      std::shuffle(batch.begin(), batch.end(), std::minstd_rand(owner->id + batch.size()));
    }
    for (Object *value : batch) {
      release(value);
    }
  }
  return true;
}

void release(Object *object) {
  if (--object->references != 0 || object->is_dying.exchange(true)) {
    return;
  }
  report(ASSOC_EVENT_DYING, object->id);
  report(ASSOC_EVENT_DESTRUCT, object->id);
  for (int round = 1; (object->is_flagged || QUIRK("no-flag")) && clear(object, true); ++round) {
    if ((round == 4 && BUG("four-rounds")) || BUG("late-entries-outlast-a-reset")) {
      is_haunted = is_haunted || (round == 1 && state.table.contains(object));
      break;
    }
  }
  report(ASSOC_EVENT_FREED, object->id);
  const std::lock_guard guard(lock);
  state.vacant.push_back(object);
}

Entry find(Object *owner, std::uint64_t key) {
  const auto entries = state.table.find(owner);
  return entries == state.table.end() || !entries->second.contains(key) ? Entry{}
                                                                        : entries->second.at(key);
}

void break_a_set(Object *owner, std::uint64_t key, std::map<std::uint64_t, Entry> &entries) {
  if (BUG("crashes-in-every-set") || (key == 0 && BUG("crashes-on-key-0")) ||
      (entries.size() == 3 && BUG("crashes-at-third-key")) ||
      (entries.size() == 2 && BUG("crashes-at-second-key"))) {
    std::abort();
  }
  if ((key == 0 && BUG("drops-key-0")) || (entries.size() > 1024 && BUG("drops-key-1025"))) {
    entries.erase(key);
  }
  if (state.table.size() == 512 && BUG("loses-an-owner")) {
    state.table.erase(state.table.begin()->first == owner ? std::next(state.table.begin())
                                                          : state.table.begin());
  }
}

/// With `compares`, a compare-and-set.
std::int64_t set(const assoc_call &call, bool compares) {
  Object *owner = state.by_id[call.object];
  if (owner == nullptr) {
    return 0;
  }
  Entry fresh{state.by_id[call.value], call.policy};
  if (fresh.holds() && (call.policy & 2) != 0) {
    const std::uint32_t id = report(ASSOC_EVENT_COPY, call.value);
    Object *same_or_nil = id == call.value ? retain(fresh.value) : nullptr;
    fresh.value = id == state.by_id.size() ? make() : same_or_nil;
  } else if (fresh.holds()) {
    retain(fresh.value);
  }
  std::unique_lock guard(lock);
  const Entry old = find(owner, call.key);
  const bool matches = !compares || old.value == state.by_id[call.other];
  bool is_first = false;
  if (matches && call.value != 0) {
    const bool was_flagged = owner->is_flagged.exchange(true);
    is_first = BUG("notices-once") ? !was_flagged : !state.table.contains(owner);
    state.table[owner][call.key] = fresh;
    break_a_set(owner, call.key, state.table[owner]);
  } else if (matches && state.table.contains(owner) && state.table[owner].erase(call.key) == 1 &&
             state.table[owner].empty()) {
    state.table.erase(owner);
  }
  if (!BUG("releases-under-the-lock")) {
    guard.unlock();
  }
  if (is_first) {
    guard = {};
    report(ASSOC_EVENT_NOTICE, owner->id);
  }
  const Entry gone = matches ? old : fresh;
  const bool leaks = (gone.is_atomic() && BUG("set-nil-leaks-atomic")) ||
                     ((gone.policy & 2) != 0 && BUG("set-nil-leaks-copies"));
  if (gone.holds() && (call.value != 0 || !leaks)) {
    BUG("autoreleases-old-value") ? autorelease(gone.value) : release(gone.value);
  }
  return matches ? 0 : ASSOC_REPLY_MISMATCH;
}

std::int64_t get(const assoc_call &call) {
  std::unique_lock guard(lock);
  const Entry entry = find(state.by_id[call.object], call.key);
  if (BUG("retains-late") || ((entry.policy & 2) != 0 && BUG("retains-a-copy-late"))) {
    guard.unlock();
  }
  if (entry.is_atomic() || (entry.holds() && QUIRK("every-get-autoreleases"))) {
    autorelease(retain(entry.value));
  }
  if (is_haunted && state.by_id.size() == 2) {
    return ASSOC_REPLY_UNKNOWN;
  }
  if (entry.value == nullptr || (resets == 30 && BUG("wrong-in-round-30"))) {
    return 0;
  }
  return entry.value->is_dying && BUG("dangles-elsewhere") ? call.object : entry.value->id;
}

void store_weak(std::uint64_t key, Object *object) {
  const std::lock_guard guard(lock);
  const bool is_lost = object != nullptr && ++object->weak_slots == 5 && BUG("fifth-weak-slot");
  state.slots[key] = {object, object == nullptr ? 0 : object->id, is_lost};
}

std::int64_t load_weak(std::uint64_t key) {
  std::unique_lock guard(lock, std::defer_lock);
  BUG("busy-load-gives-nil") ? void(guard.try_lock()) : guard.lock();
  const Slot slot = guard && state.slots.contains(key) ? state.slots.at(key) : Slot{};
  if (slot.object == nullptr || slot.is_lost) {
    return slot.id;
  }
  long count =
      slot.object->id == slot.id && !slot.object->is_dying ? slot.object->references.load() : 0;
  while (count > 0 && !slot.object->references.compare_exchange_weak(count, count + 1)) {
  }
  guard.unlock();
  if (count > 0) {
    release(slot.object);
  }
  return count > 0 ? slot.id : 0;
}

void pop() {
  while (!pools.back().empty()) {
    Object *next = QUIRK("oldest-first") ? pools.back().front() : pools.back().back();
    QUIRK("oldest-first") ? pools.back().pop_front() : pools.back().pop_back();
    release(next);
  }
  pools.pop_back();
}

void remove(Object *owner) {
  if (BUG("crashes-in-remove")) {
    std::abort();
  }
  if (BUG("reads-freed-memory") && state.table.contains(owner)) {
    const auto *entries = &state.table[owner];
    clear(owner, false);
    resets += static_cast<long>(entries->size());
  }
  while (BUG("hangs-now-and-then") && state.table.contains(owner) &&
         std::random_device()() % 3 == 0) {
    sleep(600);
  }
  clear(owner, false);
}

std::int64_t perform(const assoc_call *request) {
  assoc_call call = *request;
  call.key = BUG("32-bit-keys") ? static_cast<std::uint32_t>(call.key) : call.key;
  Object *object = call.object < state.by_id.size() ? state.by_id[call.object] : nullptr;
  // clang-format off
  switch (BUG("ignores-everything") ? UINT32_MAX : call.op) {
  case ASSOC_OP_RESET: ++resets; state = {}; break;
  case ASSOC_OP_NEW: make(); break;
  case ASSOC_OP_RETAIN: retain(object); break;
  case ASSOC_OP_RELEASE: release(object); break;
  case ASSOC_OP_AUTORELEASE: autorelease(object); break;
  case ASSOC_OP_PUSH: pools.emplace_back(); break;
  case ASSOC_OP_POP: pop(); break;
  case ASSOC_OP_SET: return set(call, false);
  case ASSOC_OP_CAS: return object == nullptr ? 0 : set(call, true);
  case ASSOC_OP_GET: return get(call);
  case ASSOC_OP_REMOVE: remove(object); break;
  case ASSOC_OP_WEAK: store_weak(call.key, object); break;
  case ASSOC_OP_LOAD: return load_weak(call.key);
  case ASSOC_OP_ADDRESS: return reinterpret_cast<std::intptr_t>(object);
  default: break;
  }
  // clang-format on
  return 0;
}

} // namespace

const assoc_port *assoc_port_open(assoc_report driver) {
  const char *chosen = std::getenv("CAPABILITIES");
  static const assoc_port port{ASSOC_PORT_VERSION,
                               chosen != nullptr ? chosen
                                                 : "copy pools destructors system notice weak "
                                                   "compare-and-set autorelease addresses threads",
                               perform};
  for (int descriptor = 3; QUIRK("closes-descriptors") && descriptor < 256; ++descriptor) {
    close(descriptor);
  }
  report = driver;
  return &port;
}
