#include "engine/runtime/metering/clearing.h"

#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/tasks/stopping.h"

namespace whittle::engine {
namespace {

void start_generation(Space& space, AddressRange place) {
  for (Thread* each : space.tasks.threads()) each->meter.settle_counts(space.banks);
  space.banks.drop_idle();
  space.log.append(protocol::ClearingRecord{});
  space.start_cache_at(place);
  for (Thread* each : space.tasks.threads()) each->meter.renew_lease(space.banks);
  if (header().launcher_gone != 0) space.log.discard_written();
  ring_doorbell();
}

/// `choose_place` may still decline, once the others are paused and the picture of memory can no longer change.
template <typename ChoosePlace>
Pause pause_and_clear(Thread& thread, ChoosePlace choose_place) {
  Pause pause = pause_others(thread);
  if (pause != Pause::done) return pause;
  thread.meter.vacate();
  if (const LockedSpace space; thread.attention.is_pausing_others) {
    if (const std::optional<AddressRange> place = choose_place(space->memory.picture()))
      start_generation(*space, *place);
    end_pause(space);
  } else {
    pause = Pause::overtaken;
  }
  choose_bank(thread);
  return pause;
}

}  // namespace

void clear_cache(Thread& thread) {
  const Pause pause = pause_and_clear(thread, [](const AddressSpace& picture) { return picture.cache_place(); });
  if (pause == Pause::failed) LockedSpace()->cache.postpone_clearing();
}

void make_way(Thread& thread, Address begin, uint64_t size, bool replaces) {
  if (begin == Address::null || begin >= layout::low_end || size > value(layout::user_end)) return;
  const AddressRange wanted{align_down(begin), align_up(begin + size)};
  const auto new_place = [&](const AddressSpace& picture) -> std::optional<AddressRange> {
    if (!picture.cache_place().overlaps(wanted)) return std::nullopt;
    if (!replaces && !picture.within(wanted.begin, wanted.end).empty()) return std::nullopt;
    return picture.choose_cache_place(wanted);
  };
  const auto must_move = [&] { return new_place(LockedSpace()->memory.picture()).has_value(); };
  while (must_move() && pause_and_clear(thread, new_place) == Pause::overtaken) wait_while_stopped(thread);
}

}  // namespace whittle::engine
