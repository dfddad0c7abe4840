#pragma once

#include <assoc/runtime/object.hpp>

#include <cstddef>

namespace assoc::runtime {

/// Hands a reference to this thread's innermost pool, and lends the object back. With no pool, it
/// is released when the thread ends.
Id autorelease(Ref object);

/// Releases what was autoreleased during its life. It belongs to one thread.
class AutoreleasePool {
public:
  AutoreleasePool();
  AutoreleasePool(const AutoreleasePool &) = delete;
  AutoreleasePool &operator=(const AutoreleasePool &) = delete;
  ~AutoreleasePool();

private:
  std::size_t start_;
};

} // namespace assoc::runtime
