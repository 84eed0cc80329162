#pragma once

// Which tests of the simulated caches a block needs, and where. Three kinds of access need none of their own:
//
//   - A fetch from the line that was fetched last is a hit and changes nothing.
//   - So is an access that repeats the last one, as in a load, an addition and a store.
//   - A run of accesses to the stack that spans at most a line's bytes touches at most two lines, so two tests stand
//     for all of it. They come before the run, and further ahead if that finds the flags dead, as before an epilogue.

#include <optional>
#include <vector>

#include "engine/translate/fragment.h"

namespace whittle::engine {

class CheckPlan {
 public:
  struct Step {
    enum class Data : uint8_t { none, own_test, repeated, in_run };
    bool fetch = false;                ///< The instruction reaches into a line that may not have been fetched.
    bool starts_in_seen_line = false;  ///< Then only its last byte needs the test.
    Data data = Data::none;
    bool flags_live = true;
    uint16_t run_end = 0;    ///< Where a run is tested: one past its last instruction.
    int32_t from_stack = 0;  ///< Of an access in a run, from the stack pointer at the run's test.

    [[nodiscard]] bool has_tests() const { return fetch || data == Data::own_test || run_end != 0; }
  };

  explicit CheckPlan(Fragment& fragment) : fragment_(fragment) {}

  /// Finds the blocks whose first fetch cannot miss. They must not be entered from other fragments.
  void find_fetched_lines();
  /// Returns a step for each instruction, valid until the next call.
  std::span<const Step> steps(const Block& block);

 private:
  [[nodiscard]] Address line(Address address) const { return fragment_.options.code_cells.line_of(address); }
  [[nodiscard]] std::optional<int64_t> stack_operand(const Instruction& instruction) const;
  [[nodiscard]] std::optional<int64_t> stack_change(const Instruction& instruction) const;
  [[nodiscard]] bool test_can_pass(const Instruction& instruction) const;
  [[nodiscard]] size_t place_for_test(std::span<const Instruction> body, size_t first, size_t earliest) const;
  size_t gather_run(std::span<const Instruction> body, size_t first, size_t earliest);
  void find_runs(std::span<const Instruction> body);
  void find_repeats(std::span<const Instruction> body);

  Fragment& fragment_;
  std::vector<Step> steps_;
};

}  // namespace whittle::engine
