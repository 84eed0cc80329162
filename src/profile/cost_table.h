#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace whittle {

/// Counts are signed, because differences are counts too and foreign files may hold negative ones.
using Count = int64_t;

/// One count per event, in the order of `Profile::events`.
using Costs = std::vector<Count>;

/// Rows of costs in one allocation: a profile can have millions.
class CostTable {
 public:
  CostTable() = default;
  explicit CostTable(size_t events, size_t rows = 0) : events_(events), counts_(events * rows) {}

  [[nodiscard]] size_t events() const { return events_; }
  [[nodiscard]] size_t size() const { return events_ == 0 ? 0 : counts_.size() / events_; }
  std::span<Count> operator[](size_t row) { return {counts_.data() + (row * events_), events_}; }
  std::span<const Count> operator[](size_t row) const { return {counts_.data() + (row * events_), events_}; }

  /// Every count, row after row, for loops that cannot afford to find each row.
  std::span<Count> counts() { return counts_; }
  [[nodiscard]] std::span<const Count> counts() const { return counts_; }

  /// Appends a row of zeros. Earlier spans are invalid afterwards.
  std::span<Count> add_row() {
    counts_.resize(counts_.size() + events_);
    return (*this)[size() - 1];
  }

  void truncate(size_t rows) { counts_.resize(rows * events_); }

  bool operator==(const CostTable&) const = default;

 private:
  size_t events_ = 0;
  std::vector<Count> counts_;
};

inline void add_costs(std::span<Count> sum, std::span<const Count> more) {
  for (size_t event = 0; event < more.size(); ++event) sum[event] += more[event];
}

}  // namespace whittle
