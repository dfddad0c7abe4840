// SPEC.md as code. Objects are integer ids, and the model keeps their counts itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace assoc::model {

using Id = std::uint32_t;
using Key = std::uint64_t;
using Policy = std::uint64_t;

inline constexpr Id nil = 0;

/// The program round the model. It hears of each event, may call back in, and makes the choices
/// that the specification leaves open.
class Program {
public:
  virtual ~Program() = default;
  virtual void dying(Id /*object*/) {}
  virtual void destruct(Id /*object*/) {}
  virtual void freed(Id /*object*/) {}
  virtual void notice(Id /*owner*/) {}
  /// An id not yet in use, or `original`, or nil.
  virtual Id copy(Id original) { return original; }
  /// Takes out the value to release next. Those from `first_new` on were added since the last call.
  virtual Id take_next(std::vector<Id> &batch, std::size_t first_new);
  /// Whether a nonatomic get autoreleases, as it may below the objc4 level.
  virtual bool autoreleases_anyway(Id /*value*/) { return false; }
};

enum class Life : std::uint8_t { alive, dying, freed, immortal };
enum class Outcome : std::uint8_t { done, refused, mismatch };

struct Entry {
  Id value = nil;
  bool holds = false;
  bool atomic = false;
  bool system = false;
};

struct Object {
  Life life = Life::alive;
  long references = 1;
  Id its_class = nil;
  Id metaclass = nil;
  bool forbids_instances = false;
  std::map<Key, Entry> entries;
};

class Model {
public:
  explicit Model(Program &program) : program_(&program) {}

  void make(Id object, Id its_class);
  void make_tagged(Id object);
  void make_class(Id object, Id superclass, bool forbids);
  void make_metaclass(Id object, Id of_class);
  void change_class(Id object, Id its_class);
  void dispose(Id class_object);

  void retain(Id object);
  void release(Id object);
  void push();
  void pop();
  void store_weak(Key slot, Id object);
  [[nodiscard]] Id load_weak(Key slot) const;

  Outcome set(Id owner, Key key, Id value, Policy policy);
  Id get(Id owner, Key key);
  void remove(Id owner);
  Outcome compare_and_set(Id owner, Key key, Id expected, Id value, Policy policy);
  Outcome get_or_create(Id owner, Key key, Id candidate, Policy policy, Id &result);
  [[nodiscard]] std::vector<Key> list(Id owner) const;

  [[nodiscard]] const Object &object(Id id) const { return objects_.at(id); }
  /// One that holds nil, if there is none.
  [[nodiscard]] Entry entry(Id owner, Key key) const;
  [[nodiscard]] Id weak_target(Key slot) const;
  [[nodiscard]] bool forbids(Id owner) const;
  [[nodiscard]] static bool is_known(Policy policy);

private:
  [[nodiscard]] bool refuses(Id owner, Id value, Policy policy) const;
  Entry acquire(Id value, Policy policy);
  void store(Id owner, Key key, bool erase, Entry fresh);
  void drop(Entry entry);
  void autorelease(Id value);
  std::vector<Id> detach(Id owner, bool system);
  void release_all(std::vector<Id> &batch);
  void release_entries(Id owner);

  Program *program_;
  std::map<Id, Object> objects_{{nil, Object{Life::immortal, 1, nil, nil, false, {}}}};
  std::map<std::size_t, std::vector<Id>> pools_{{0, {}}}; // By depth.
  std::map<Key, Id> weak_;
};

} // namespace assoc::model
