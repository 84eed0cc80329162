#pragma once

// A fetch from the line that its set has served last is a hit and changes nothing, so it needs no test. Lines of one
// function seldom share a set, so each stays the latest of its own until the function calls another.

#include <array>
#include <optional>
#include <vector>

#include "engine/translate/fragment.h"

namespace whittle::engine {

/// Some lines of code, each of which is known to be the latest of its set.
class FetchedLines {
 public:
  [[nodiscard]] bool has(Address line) const { return std::ranges::find(lines(), line) != lines().end(); }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  void fetch(Address line, const models::CellTable& cells);
  /// Forgets the lines that `other` lacks. Returns true if there were any.
  bool keep_those_in(const FetchedLines& other);

 private:
  [[nodiscard]] std::span<const Address> lines() const { return {lines_.data(), count_}; }

  std::array<Address, 7> lines_{};  ///< The latest is last.
  size_t count_ = 0;
};

/// True if a signal's handler may run on this edge even where the program's signals come at repeatable moments.
inline bool may_be_interrupted(const Fragment& fragment, const Block& from, const Edge& edge) {
  return from.count != 0 && (from.flow == x86::Flow::trap || (&edge == &from.taken && fragment.ticks(from)));
}

/// Finds what each block can rely on at its start, whichever way it is reached. Sets `line_fetched` in the blocks that
/// rely on anything, since no other fragment may lead to those.
void find_fetched_lines(Fragment& fragment, std::vector<std::optional<FetchedLines>>& at_start);

}  // namespace whittle::engine
