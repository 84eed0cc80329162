#include "engine/runtime/metering/promoting.h"

#include "engine/runtime/cache/heat.h"
#include "engine/runtime/cache/promotion.h"
#include "engine/runtime/system/thread_slots.h"
#include "engine/runtime/tasks/stopping.h"

namespace whittle::engine {
namespace {

Heat heat_of(const Thread& thread, const LockedSpace& space) {
  return {
      space->cache.second_tier(), published_code().fragments, {thread.meter.bank_number(), thread.meter.counters()}};
}

void take_samples() {
  const auto* const samples = reinterpret_cast<const uint64_t*>(memory_of(published_code().layout.branch_samples));
  const LockedSpace space;
  for (const uint64_t sample : std::span(samples, BRANCH_SAMPLES).subspan(Slot<SLOT_SAMPLES_LEFT>::get())) {
    const auto site = static_cast<uint32_t>(sample);
    if (site != 0) space->cache.second_tier().profile.add_sample(site, sample >> 32);
  }
}

void ask_for_stored_blocks(Thread& thread) {
  const std::vector<protocol::PieceExtent> pieces = heat_of(thread, LockedSpace()).busy_pieces();
  for (const protocol::PieceExtent piece : pieces) {
    if (while_away(thread, [&] { return ask_for_blocks_of(piece); }))
      LockedSpace()->cache.second_tier().pages_with_blocks.insert(piece.page);
  }
}

/// Returns how many instructions it has translated.
size_t promote(Thread& thread, std::span<const Address> seeds) {
  const Pause pause = pause_others(thread);
  if (pause == Pause::failed) thread.promotion.give_up();
  if (pause != Pause::done) return 0;
  const LockedSpace space;
  if (!thread.attention.is_pausing_others) return 0;
  const size_t instructions = Promotion(space->cache).promote(seeds);
  end_pause(space);
  return instructions;
}

}  // namespace

bool answer_alarm(Thread& thread) {
  PromotionPace& pace = thread.promotion;
  if (std::exchange(pace.is_sampling, false)) take_samples();
  const PromotionPace::Step step = pace.next_step();
  pace.is_sampling = step == PromotionPace::Step::sample;
  if (pace.is_sampling) forget_guesses(published_code().layout);
  Slot<SLOT_BRANCH_SITE>::set(0);
  Slot<SLOT_SAMPLES_LEFT>::set(pace.is_sampling ? BRANCH_SAMPLES : 0);
  Slot<SLOT_PATIENCE>::set(pace.patience());
  return step == PromotionPace::Step::promote;
}

void promote_hot_code(Thread& thread) {
  // A debugger would see the signals that pause the other threads.
  const ProcessIdentity& process = thread.process().identity;
  if (process.traced && process.threads_started > 1) return thread.promotion.give_up();
  ask_for_stored_blocks(thread);
  const std::vector<Address> seeds = heat_of(thread, LockedSpace()).read();
  thread.promotion.note_round(seeds.empty() ? 0 : promote(thread, seeds));
}

}  // namespace whittle::engine
