#pragma once

#include <cerrno>
#include <cstddef>
#include <span>
#include <system_error>

#include <sys/mman.h>

namespace assoc::kit {

/// Zeroed memory that a forked child shares. Pages cost nothing until they are touched.
template <class T> class SharedMemory {
public:
  explicit SharedMemory(std::size_t count = 1) {
    void *memory =
        mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category(), "cannot map memory");
    }
    items_ = {static_cast<T *>(memory), count};
  }
  SharedMemory(const SharedMemory &) = delete;
  SharedMemory &operator=(const SharedMemory &) = delete;
  ~SharedMemory() { munmap(items_.data(), items_.size_bytes()); }

  [[nodiscard]] std::span<T> items() const { return items_; }
  T *operator->() const { return items_.data(); }
  T &operator*() const { return items_.front(); }

private:
  std::span<T> items_;
};

} // namespace assoc::kit
