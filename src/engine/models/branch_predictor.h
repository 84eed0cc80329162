#pragma once

// The model that Cachegrind documents: 16,384 two-bit counters, chosen by the branch's address and the last seven
// outcomes; and for an indirect branch, the last target of the branches that share its low nine address bits.

#include <array>
#include <cstdint>
#include <utility>

namespace whittle::models {

class BranchPredictor {
 public:
  bool mispredicts_conditional(uint32_t address, bool taken) {
    uint8_t& confidence = counters_[(history_ & low_bits) << bits | (address & low_bits)];
    const bool expected = confidence >= 2;
    history_ = history_ << 1 | (taken ? 1 : 0);
    static constexpr std::array<std::array<uint8_t, 4>, 2> next = {{{0, 0, 1, 2}, {1, 2, 3, 3}}};
    confidence = next[taken ? 1 : 0][confidence];
    return expected != taken;
  }

  bool mispredicts_indirect(uint32_t address, uint64_t target) {
    return std::exchange(targets_[address % targets_.size()], target) != target;
  }

 private:
  static constexpr unsigned bits = 7;
  static constexpr uint32_t low_bits = (1U << bits) - 1;

  uint32_t history_ = 0;
  std::array<uint8_t, 1U << (2 * bits)> counters_{};
  std::array<uint64_t, 512> targets_{};
};

}  // namespace whittle::models
