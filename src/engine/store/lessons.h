#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// What runs have shown of one file's code: which of it runs, and how threads arrive there. A piece is made from this.
/// It only decides what is translated ahead of time, so no count depends on it. Offsets are from the mapping's start.
class Lessons {
 public:
  struct Stretch {
    uint32_t begin;
    uint32_t end;
    auto operator<=>(const Stretch&) const = default;
  };
  struct Entrance {
    uint32_t offset : 29;
    uint32_t arrival : 3;

    [[nodiscard]] Arrival way() const { return static_cast<Arrival>(arrival); }
    auto operator<=>(const Entrance& other) const {
      return std::pair<uint32_t, uint32_t>(offset, arrival) <=>
             std::pair<uint32_t, uint32_t>(other.offset, other.arrival);
    }
    bool operator==(const Entrance&) const = default;
  };
  static_assert(protocol::WantedCode::most_bytes <= 1U << 29);

  Lessons() = default;
  /// Reads what `bytes` gave. Throws MalformedBytes.
  explicit Lessons(ByteReader bytes);

  void add(Stretch stretch) {
    if (!stretches_.empty() && stretches_.back().end == stretch.begin) {
      stretches_.back().end = stretch.end;
    } else {
      stretches_.push_back(stretch);
    }
  }
  void add(uint32_t offset, Arrival arrival) { entrances_.push_back({offset, static_cast<uint32_t>(arrival)}); }
  void add(const Lessons& other);
  /// Sorts, and merges what overlaps. The functions below need that done.
  void settle();
  /// The same, if much has been added since the last time.
  void settle_if_bloated();

  [[nodiscard]] bool is_empty() const { return stretches_.empty() && entrances_.empty(); }
  [[nodiscard]] bool includes(const Lessons& other) const;
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  [[nodiscard]] const std::vector<Entrance>& entrances() const { return entrances_; }
  [[nodiscard]] std::string bytes() const;

 private:
  std::vector<Stretch> stretches_;
  std::vector<Entrance> entrances_;
  size_t settled_size_ = 0;
};

}  // namespace whittle::engine
