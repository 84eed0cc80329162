#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

namespace whittle {

/// Zeros that cost nothing until they are touched, so a table can be as large as it might ever need to be.
class ZeroedMemory {
 public:
  explicit ZeroedMemory(size_t bytes) : memory_(map(bytes), Unmap{bytes}) {}

  template <typename Element>
  [[nodiscard]] Element* as() const {
    return static_cast<Element*>(memory_.get());
  }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(void* memory) const { munmap(memory, bytes); }
  };

  static void* map(size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return memory;
  }

  std::unique_ptr<void, Unmap> memory_;
};

}  // namespace whittle
