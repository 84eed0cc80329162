#pragma once

// Which tests of the simulated caches a block needs, and where. Many accesses need none of their own:
//
//   - One to the line that its set has served last is a hit and changes nothing. fetched_lines.h finds those among the
//     fetches, and recent_data.h among the rest.
//   - A run of accesses to the stack that spans at most a line's bytes touches at most two lines, so the tests of its
//     lowest and its highest byte stand for all of it. One is enough where the run begins in lines that have just been
//     used.
//
// Tests come before their instruction, and further ahead if that finds the flags dead, as before an epilogue. They keep
// their order, because the last level must see misses in the program's.

#include <optional>
#include <vector>

#include "engine/translate/instruments/fetched_lines.h"
#include "engine/translate/instruments/recent_data.h"

namespace whittle::engine {

class CheckPlan {
 public:
  struct Step {
    enum class Data : uint8_t { none, own_test, sure_hit, starts_run, in_run };
    bool fetch = false;                ///< The instruction reaches into a line that may not have been fetched.
    bool starts_in_seen_line = false;  ///< Then only its last byte needs the test.
    Data data = Data::none;
    bool shares_time = false;  ///< Its first access may have the same time as the one before.
    bool flags_live = true;
    bool has_tests = false;  ///< Tests come just before this instruction, whether its own or those of later ones.
    uint16_t tested_at = 0;  ///< The instruction before which its own tests come.
    int32_t moved = 0;       ///< What is added to the base of its address between there and here.

    // These distances are from the first access of the run.
    int32_t distance = 0;
    std::optional<int32_t> lowest;  ///< The bytes that are to be tested.
    std::optional<int32_t> highest;
    uint16_t run_end = 0;  ///< One past its last instruction.

    [[nodiscard]] bool tests_data() const { return data == Data::own_test || data == Data::starts_run; }
  };

  explicit CheckPlan(Fragment& fragment) : fragment_(fragment), recent_(fragment.options.data_cells) {}

  /// Comes before any block is emitted. Sets `line_fetched` in those that must not be entered from other fragments.
  void start();
  /// Returns a step for each instruction, valid until the next call. Blocks must be asked for in their order.
  std::span<const Step> steps(const Block& block);
  /// The earlier block that always runs straight before this one, if there is any.
  [[nodiscard]] std::optional<size_t> forerunner(const Block& block) const;

 private:
  [[nodiscard]] size_t number_of(const Block& block) const { return &block - fragment_.blocks.data(); }
  void plan_fetches(const Block& block);
  void plan_accesses();
  void plan_own_test(size_t index);
  bool plan_run(size_t first, ByteRange start);
  void place_tests(size_t index, size_t earliest);

  Fragment& fragment_;
  std::vector<std::optional<FetchedLines>> fetched_at_start_;
  std::vector<int32_t> forerunners_;
  std::vector<RecentData> recent_at_end_;

  // Of the block that is being planned.
  const Block* block_ = nullptr;
  std::span<const Instruction> body_;
  std::vector<Step> steps_;
  RecentData recent_;
};

}  // namespace whittle::engine
