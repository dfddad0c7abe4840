// Objects, classes and pools, with one interface for every runtime.
#pragma once

#include "runtime.hpp"

#include <string>
#include <unordered_map>
#include <vector>

namespace objc_port {

/// Counting references and using pools are thread-safe. Making and disposing are not.
class ObjectSystem {
public:
  /// The methods of every object that it makes.
  struct Methods {
    void (*dealloc)(Id, Sel); // It must call super_dealloc.
    void (*destruct)(Id, Sel);
    Id (*copy)(Id, Sel);
  };

  /// Make only one, since it registers classes. The runtime must outlive it.
  ObjectSystem(const Runtime &runtime, const Methods &methods);

  // In these three, a null class stands for a plain one.
  [[nodiscard]] Id make(Class its_class) const;
  [[nodiscard]] Class make_class(Class superclass);
  void change_class(Id object, Class its_class) const;

  void dispose_class(Class its_class);
  void super_dealloc(Id object) const { super_dealloc_(object, dealloc_); }

  [[nodiscard]] bool has_tagged_pointers() const { return tag_ >= 0; }
  [[nodiscard]] Id make_tagged(std::uint32_t number) const;

  void retain(Id object) const;
  void release(Id object) const;
  void autorelease(Id object) const;
  [[nodiscard]] void *push_pool() const;
  void pop_pool(void *pool) const;

private:
  [[nodiscard]] Class finish(Class made) const;
  [[nodiscard]] int register_tag(Class root) const;

  const Runtime &runtime_;
  Sel alloc_, class_, new_, retain_, release_, autorelease_, dealloc_;
  void (*super_dealloc_)(Id, Sel);
  Class plain_class_;
  Class other_class_;
  Class pool_class_;
  int tag_;
  std::uint64_t classes_made_ = 0;
  // GCC's runtime never frees a registered class, so disposed ones are used again.
  std::unordered_map<Class, std::vector<Class>> spare_subclasses_;
};

} // namespace objc_port
