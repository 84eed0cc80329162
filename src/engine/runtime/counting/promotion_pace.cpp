#include "engine/runtime/counting/promotion_pace.h"

#include <algorithm>

#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

constexpr unsigned alarms_in_a_round = 12;
constexpr unsigned bursts_in_a_round = 6;
constexpr int64_t never = int64_t{1} << 60;

bool is_hasty() { return !settings().uses(protocol::Optimisation::patient_tiering); }

}  // namespace

int64_t PromotionPace::work_before_first_round() { return is_hasty() ? 48 : 300'000'000; }

// A thread's first alarm rings at once. A round takes ten milliseconds or more, so a short run must have none.
int64_t PromotionPace::patience() const {
  constexpr int64_t work_of_a_short_run = 500'000'000;
  const bool is_at_start = alarms_ == 1 && round_work_ == work_before_first_round() && !is_hasty();
  return is_at_start ? work_of_a_short_run : round_work_ / alarms_in_a_round;
}

PromotionPace::Step PromotionPace::next_step() {
  alarms_ = (alarms_ + 1) % alarms_in_a_round;
  if (alarms_ == 0) return Step::promote;
  return alarms_ >= alarms_in_a_round - bursts_in_a_round ? Step::sample : Step::wait;
}

// Rounds that find little become rare, so all of them together cost little more than the useful ones.
void PromotionPace::note_round(size_t instructions_translated) {
  constexpr size_t few = 200;
  round_work_ += instructions_translated < few && !is_hasty() ? round_work_ : round_work_ / 4;
  round_work_ = std::min(round_work_, never);
}

void PromotionPace::give_up() { round_work_ = never; }

}  // namespace whittle::engine
