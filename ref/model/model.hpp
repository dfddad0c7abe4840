// SPEC.md as code. Objects are integer ids, and the model keeps their counts itself. It tells the
// program which rule each step follows.
#pragma once

#include "addresses.hpp"
#include "rules.hpp"
#include "terms.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

namespace assoc::model {

/// The program round the model. It hears of each event, may call back in, and makes the choices
/// that the specification leaves open.
class Program {
public:
  virtual ~Program() = default;

  virtual void dying(Id /*object*/) {}
  virtual void destruct(Id /*object*/) {}
  virtual void freed(Id /*object*/) {}
  virtual void notice(Id /*owner*/) {}
  /// Gives the next unused id, or `original`, or nil.
  virtual Id copy(Id original) { return original; }
  /// The step that is under way follows this rule. Either object may be nil.
  virtual void follows(Rule /*rule*/, Id /*owner*/, Id /*value*/) {}

  /// Takes out the value to release next. Those from `first_new` on were added since the last call.
  virtual Id take_next(std::vector<Id> &batch, std::size_t first_new);
  /// Whether a nonatomic get autoreleases, as it may below the objc4 level.
  virtual bool autoreleases_anyway(Id /*value*/) { return false; }
  /// An object to which the allocator has given this freed one's address unasked, or nil.
  virtual Id heir_of(Id /*freed*/) { return nil; }
  /// In a race, other threads can act between a call's effect and its releases. So each release is
  /// handed to the program, which makes it later with `drop_reference`.
  virtual void release_later(Id /*object*/) {}
};

/// The rule that no lock is held while such code runs.
Rule rule_against_locks(UserCode code);

enum class Outcome : std::uint8_t { done, refused, mismatch };

struct Entry {
  Id value = nil;
  bool holds = false;
  bool atomic = false;
  bool system = false;
};

struct Object : Known {
  enum class Phase : std::uint8_t { none, body, destructor, values };

  Phase phase = Phase::none; // How far its dealloc has got.
  bool forbids_instances = false;
  // The program sees a destructor or a notice only if it has asked for the next one.
  bool awaits_destructor = false;
  bool awaits_notice = false;
  std::uint32_t references = 1;
  std::uint32_t weak_slots = 0;
  std::uint16_t sets_releasing = 0; // Calls on this owner that are releasing its old values.
  std::uint16_t removes_releasing = 0;
  Id its_class = nil;
  Id metaclass = nil;
  std::map<Key, Entry> entries;

  [[nodiscard]] bool is_releasing() const { return sets_releasing + removes_releasing > 0; }
};

/// The most that each quantity has been.
using Peaks = std::array<std::uint32_t, quantity_count>;
/// A thread's pools, outermost first.
using Pools = std::vector<std::vector<Id>>;

class Model {
public:
  /// With no pools, an atomic get lends.
  explicit Model(Program &program, bool has_pools = true, std::size_t objects_to_come = 16);
  /// A copy of a model can go on under another program.
  void serve(Program &program) { program_ = &program; }
  /// The calls that follow are this thread's. Thread 0 runs alone, and the others race.
  void run_as(unsigned thread) { thread_ = thread; }

  // Each new object takes the next id.
  void make(Id its_class = nil, Id at = nil);
  void make_tagged();
  void make_class(Id superclass, bool forbids);
  void make_metaclass(Id of_class);
  void change_class(Id object, Id its_class);
  void dispose(Id class_object);
  void use_address_as_key(Id object);
  void await_destructor(Id object);
  void await_notice(Id owner, bool awaits = true) { objects_[owner].awaits_notice = awaits; }

  void retain(Id object);
  void release(Id object);
  // The three steps of a release, for a race to take one at a time.
  /// True if that was the last reference, so that the object is now dying.
  bool drop_reference(Id object);
  void release_entries(Id owner);
  void free(Id object);

  void push();
  void pop();
  void autorelease(Id object);

  void store_weak(Slot slot, Id object);
  Id load_weak(Slot slot);
  void copy_weak(Slot slot, Slot source);
  void move_weak(Slot slot, Slot source);
  void destroy_weak(Slot slot);

  Outcome set(Id owner, Key key, Id value, Policy policy);
  Id get(Id owner, Key key);
  void remove(Id owner);
  Outcome compare_and_set(Id owner, Key key, Id expected, Id value, Policy policy);
  Outcome get_or_create(Id owner, Key key, Id candidate, Policy policy, Id &result);
  std::vector<Key> list(Id owner);
  /// The caller puts the new reference in its pool.
  Id get_retained(Id owner, Key key);

  [[nodiscard]] const std::vector<Object> &objects() const { return objects_; }
  [[nodiscard]] const Object &object(Id id) const { return objects_[id]; }
  /// One that holds nil, if there is none.
  [[nodiscard]] Entry entry(Id owner, Key key) const;
  [[nodiscard]] const std::map<Slot, Id> &weak_slots() const { return weak_; }
  [[nodiscard]] const std::map<unsigned, Pools> &pools() const { return pools_; }
  [[nodiscard]] const Addresses &addresses() const { return addresses_; }
  [[nodiscard]] const Peaks &peaks() const { return peaks_; }

private:
  /// User code that an association call is running, and the rule that lets it call back in.
  struct Callout {
    Rule rule = Rule::none;
    Id owner = nil;
  };

  void follows(Rule rule, Id owner, Id value = nil) { program_->follows(rule, owner, value); }
  void follows_if(bool applies, Rule rule, Id owner, Id value = nil);
  void calls_back(Id object);
  void reaches(Quantity quantity, std::size_t amount);
  [[nodiscard]] bool racing() const { return thread_ != 0; }

  Id add_object(ObjectKind kind, Id its_class);
  void add_to_pool(Id object);
  void keep_alive(Id value);
  void release_all(std::vector<Id> &batch, Rule rule, Id owner);

  void point(Slot slot, Id object);
  [[nodiscard]] Id live_target(Slot slot) const;

  void use_owner(Id owner, Id value, bool changes);
  void use_key(Id owner, Key key, Id value);
  bool refuses(Id owner, Id value, Policy policy);
  bool dangles(Id owner, Id value);
  Id pointee(Id owner, Id value);
  bool compares_equal(Id owner, Id stored, Id expected);
  Entry acquire(Id owner, Id value, Policy policy);
  void store(Id owner, Key key, bool erase, Entry fresh);
  void drop(Id owner, Entry entry);
  std::vector<Id> detach(Id owner, bool system);
  void count_erased(Id owner, std::size_t erased);

  Program *program_;
  bool has_pools_;
  unsigned thread_ = 0;
  // By id. The program may make objects whenever it is called, which moves them.
  std::vector<Object> objects_;
  Addresses addresses_;
  std::map<unsigned, Pools> pools_; // By thread.
  std::map<Slot, Id> weak_;

  // Only for saying which rule a step follows, and how far each quantity has gone.
  Callout callout_;
  std::set<std::size_t> popping_; // The depths of the pools that are being popped.
  std::size_t deallocs_ = 0;
  std::size_t owners_ = 0;
  std::size_t weak_targets_ = 0;
  std::size_t pool_entries_ = 0;
  std::size_t erasures_ = 0;
  Peaks peaks_{};
};

} // namespace assoc::model
