#pragma once

#include <cstdint>

#include "engine/runtime/system/parts.h"

namespace whittle::engine {

/// Says when a thread is to look for hot code. It goes by the work that the thread's loops have done in the first tier,
/// as its alarms tell it, and not by a timer, which the program could see.
class PromotionPace : public NotInherited, public EndedByExec {
 public:
  /// The child's counters start at zero.
  void after_fork(const Clone& /*clone*/) { *this = {}; }

  /// About how many instructions are to pass until the next alarm.
  [[nodiscard]] int64_t patience() const;

  enum class Step : uint8_t { wait, sample, promote };
  Step next_step();
  void note_round(size_t instructions_translated);
  void give_up();

  bool is_sampling = false;

 private:
  static int64_t work_before_first_round();

  int64_t round_work_ = work_before_first_round();
  unsigned alarms_ = 0;
};

}  // namespace whittle::engine
