#pragma once

// Follows values through registers: what a test is made of, what an argument is, and what a loop leaves alone.
// Each walk is short, and gives up where paths meet.

#include <map>

#include "analysis/advice/code.h"

namespace whittle {

/// A conditional branch, with the instructions that are there only to decide it.
struct Test {
  std::vector<Index> sites;  ///< From the branch backwards.
  Index compare = no_index;  ///< The one of them that sets the flags, if it does nothing else of use.
  Index call = no_index;     ///< The one of them that is a call, if the test is of its result.
  RegisterSet inputs = 0;    ///< What they read from the code before them.
};

Test test_at(const Code& code, Index branch);

/// The value that `argument`, counted from 0, always has at a call.
std::optional<int64_t> constant_argument(const Code& code, Index call, size_t argument);

/// The step, the comparison and the branch, which unrolling spares most trips.
constexpr Count loop_control = 3;

/// A loop with those inside it.
struct LoopBody {
  Index loop = no_index;
  Count cost = 0;  ///< Of its own instructions.
  bool is_tight = false;
  RegisterSet written = 0;
  std::vector<MemoryOperand> stored;
  std::vector<Index> calls;
};

class Loops {
 public:
  explicit Loops(const Code& code);

  /// The innermost. Null if there is none, or it is too large to reason about, as an interpreter's is.
  [[nodiscard]] const LoopBody* around(Index site) const;
  [[nodiscard]] bool contains(const LoopBody& body, Index site) const;

  /// A compiler cannot unroll or vectorise across a call, so taking one out of a tight loop may save more than the
  /// call. This is its share of the loop's other instructions, up to `cost`. `glue` is the part of that cost which lies
  /// in the loop.
  [[nodiscard]] Count held_back_by(Index call, Count cost, Count glue) const;

  /// What a value is made of, if no trip changes that. A store through another pointer, a callee or another thread
  /// may still change what it reads from memory.
  struct Origin {
    RegisterSet registers = 0;
    std::optional<int64_t> offset;  ///< Of a value that is an address, from those registers.
    bool reads_memory = false;      ///< Other than the stack, where a compiler puts what has no register.
  };
  /// For the value that `registers` have just before `site`.
  [[nodiscard]] std::optional<Origin> fixed_origin(const LoopBody& body, Index site, RegisterSet registers) const;

 private:
  [[nodiscard]] std::optional<LoopBody> read_body(Index loop) const;

  const Code& code_;
  std::vector<std::vector<Index>> own_blocks_;
  std::vector<std::vector<Index>> inner_loops_;
  mutable std::map<Index, std::optional<LoopBody>> bodies_;
};

}  // namespace whittle
