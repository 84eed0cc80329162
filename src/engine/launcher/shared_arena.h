#pragma once

#include <memory>
#include <span>

#include "base/descriptor.h"
#include "engine/protocol/arena.h"

namespace whittle::launcher {

/// Part of the arena, mapped.
class ArenaView {
 public:
  ArenaView() = default;
  ArenaView(void* memory, size_t bytes) : memory_(static_cast<std::byte*>(memory), Unmap{bytes}) {}

  [[nodiscard]] std::byte* bytes() const { return memory_.get(); }
  template <typename Value>
  [[nodiscard]] Value& as() const {
    return *reinterpret_cast<Value*>(bytes());
  }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* memory) const;
  };
  std::unique_ptr<std::byte, Unmap> memory_{nullptr, Unmap{0}};
};

/// The launcher's side of the memory that the measured processes count into.
class SharedArena {
 public:
  SharedArena();

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] protocol::Header& header() const { return header_.as<protocol::Header>(); }

  [[nodiscard]] ArenaView map(uint64_t offset, size_t bytes) const;
  /// Copies a part. Unlike a mapping, it leaves holes as they are.
  void read(uint64_t offset, std::span<std::byte> into) const;
  /// All is zero from `offset` up to here.
  [[nodiscard]] uint64_t next_used(uint64_t offset) const;
  void write(uint64_t offset, std::span<const std::byte> content) const;
  /// Gives the memory back.
  void discard(uint64_t offset, uint64_t bytes) const;

 private:
  Descriptor file_;
  ArenaView header_;
};

void wake_all(std::atomic<uint32_t>& word);
/// Sleeps while `word` holds `expected`, for less than a second.
void wait_on(std::atomic<uint32_t>& word, uint32_t expected, long milliseconds);

}  // namespace whittle::launcher
