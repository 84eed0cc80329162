#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "engine/models/call_tree.h"
#include "engine/models/model_memory.h"

namespace whittle::models {

/// Each piece is an allocation of its own, so that the sanitizer sees any access beyond one.
class HeapMemory final : public ModelMemory {
 public:
  void* take_pages(size_t bytes) override {
    void* pages = nullptr;
    if (posix_memalign(&pages, page_bytes, bytes) != 0) throw std::bad_alloc();
    pieces_.emplace_back(pages, &std::free);
    return std::memset(pages, 0, bytes);
  }
  void zero_pages(void* pages, size_t bytes) override { std::memset(pages, 0, bytes); }

 private:
  std::vector<std::unique_ptr<void, void (*)(void*)>> pieces_;
};

struct HeapNodes {
  static constexpr uint32_t capacity = 20'000;
  static constexpr size_t node_bytes = sizeof(protocol::CallNode) + sizeof(protocol::Totals);

  std::vector<std::byte> bytes{capacity * node_bytes};
  std::atomic<uint32_t> count = 0;
  std::array<uint32_t, 100> objects{};
  const CallNodeStore store{bytes.data(), node_bytes, &count, capacity, &std::abort, objects.data()};
};

}  // namespace whittle::models
