#pragma once

// How a runtime finds stored code. The launcher keeps a *shelf* for each distinct mapping of a file's code and each way
// of translating it. A shelf may hold a *piece*, which lies in the arena and which translate/stored_code.h describes.

#include <algorithm>
#include <array>
#include <atomic>
#include <compare>
#include <cstdint>

#include "base/address.h"
#include "engine/protocol/counters.h"

namespace whittle::protocol {

/// What `stat` says of a file.
struct FileVersion {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t bytes = 0;
  int64_t modified_nanoseconds = 0;
  int64_t changed_nanoseconds = 0;

  template <typename Status>
  static FileVersion of(const Status& status) {
    constexpr uint64_t second = 1'000'000'000;
    const auto nanoseconds = [](auto time) { return static_cast<int64_t>((time.tv_sec * second) + time.tv_nsec); };
    return {status.st_dev, status.st_ino, status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  }
  auto operator<=>(const FileVersion&) const = default;
};

/// One mapping of a file's code, and what the run's settings do not say about how it is to be translated.
struct WantedCode {
  /// Of a mapping.
  static constexpr uint32_t most_bytes = 1U << 29;

  FileVersion file;
  uint64_t offset = 0;
  uint32_t bytes = 0;
  uint32_t hooks = 0;  ///< How many the runtime was given.
  Address tied_to{};   ///< Its address, where the translation cannot be moved.
  uint8_t keeps_running_total = 0;
  uint8_t ticks = 0;
  uint8_t has_near_counters = 0;

  bool operator==(const WantedCode&) const = default;
};

/// Where a piece lies in the arena.
struct alignas(8) PieceExtent {
  static constexpr uint64_t page_bytes = 4096;

  uint32_t page = 0;  ///< 0 where there is none.
  uint32_t bytes = 0;

  [[nodiscard]] uint64_t offset() const { return page * page_bytes; }
  bool operator==(const PieceExtent&) const = default;
};

struct StoreAnswer {
  uint32_t shelf = no_number;  ///< None where this code cannot be stored.
  PieceExtent piece;
};

/// Any process may be stopped or killed while it asks, so none waits for another: each takes a slot of its own.
struct StoreQueries {
  enum Phase : uint32_t { free, filling, asked, answered };
  /// A state is a Phase, plus this times the number of queries that the slot has had.
  static constexpr uint32_t phases = 4;
  static constexpr size_t count = 128;

  struct Slot {
    WantedCode code;
    Address address;  ///< Of the mapping.
    LoadBias bias;
    StoreAnswer answer;
    /// Unless this is 0, the query is another: it asks that the BlockRecords of the piece at this page be put in the
    /// arena, where the runtime's part of that piece ends.
    uint32_t wants_blocks_of;
    std::array<char, 4096> path;
  };

  [[nodiscard]] bool is_any_asked() const {
    return std::ranges::any_of(states, [](const auto& state) { return state % phases == asked; });
  }

  std::array<std::atomic<uint32_t>, count> states;  ///< Futexes.
  std::atomic<uint32_t> is_stalled;  ///< A runtime has given up waiting, and the launcher has not answered since.
  std::array<Slot, count> slots;
};

/// Answers that a runtime may take without asking. Only the launcher writes here.
struct StoreListing {
  struct Line {
    WantedCode code;
    uint32_t shelf;
    std::atomic<PieceExtent> piece;  ///< None where the launcher wants to be asked after all.
  };
  std::atomic<uint32_t> size;
  std::array<Line, 4096> lines;
};

}  // namespace whittle::protocol
