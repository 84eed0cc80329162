#pragma once

// What the translator knows of the latest accesses to data, for as long as all go through the same registers. Their
// addresses are unknown, but their distances from each other are not:
//
//   mov rax, [rdi]         ; tested
//   mov rcx, [rdi+40]      ; tested. It is in the same line or in another set, so it can have the same time.
//   mov rdx, [rdi+16]      ; no whole line fits between those two, so this one hits and changes nothing

#include <optional>

#include "engine/translate/fragment.h"

namespace whittle::engine {

/// Some bytes, by their distance from an unknown address.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  [[nodiscard]] int64_t size() const { return end - begin; }
  [[nodiscard]] bool contains(ByteRange other) const { return begin <= other.begin && other.end <= end; }
  [[nodiscard]] ByteRange with(ByteRange other) const {
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  [[nodiscard]] int64_t gap_to(ByteRange other) const { return with(other).size() - size() - other.size(); }
};

class RecentData {
 public:
  explicit RecentData(const models::CellTable& cells)
      : line_bytes_(cells.line_bytes), reach_(int64_t{cells.line_bytes} * (cells.sets - 1)) {}

  /// Where an access lies, if it goes through the same registers as the recent ones.
  [[nodiscard]] std::optional<ByteRange> locate(const Fragment& fragment, const Instruction& instruction,
                                                const x86::Access& access) const;
  /// Forgets all, and follows the registers of this access from now on.
  void start_at(const Instruction& instruction, const x86::Access& access);
  void forget();
  /// Follows the instruction's changes to those registers. Returns false, and forgets all, if it cannot.
  bool pass(const Fragment& fragment, const Instruction& instruction);

  [[nodiscard]] bool is_on_stack() const { return registers_ == x86::Mem{x86::Reg::rsp}; }
  [[nodiscard]] bool is_at_constant() const { return registers_ == x86::Mem{}; }
  /// How far the stack pointer has moved since `start_at`, if that is the base.
  [[nodiscard]] int64_t moved() const { return moved_; }

  /// True if these bytes share a set with no recent access, unless they share its line too.
  [[nodiscard]] bool is_apart(ByteRange bytes) const { return touched_ && touched_->with(bytes).size() <= reach_; }
  /// True if each line of these bytes is the latest of its set.
  [[nodiscard]] bool covers(ByteRange bytes) const { return covered_ && covered_->contains(bytes); }
  /// Notes that every line of these bytes has been used.
  void touch(ByteRange bytes);

 private:
  int64_t line_bytes_;
  int64_t reach_;                      ///< Lines within this many bytes are all in different sets.
  std::optional<x86::Mem> registers_;  ///< An operand without its displacement.
  int64_t moved_ = 0;
  std::optional<ByteRange> touched_;  ///< Spans all the recent accesses.
  std::optional<ByteRange> covered_;
};

}  // namespace whittle::engine
