#include "engine/runtime/tasks/guarding.h"

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/system/task_memory.h"
#include "engine/runtime/tasks/stopping.h"

namespace whittle::engine {
namespace {

class ClaimsOfThreads final : public CodeGuards::Claims {
 public:
  explicit ClaimsOfThreads(const Space& space) : space_(space) {}
  [[nodiscard]] bool overlap(AddressRange range) const override {
    // The kernel writes a new thread's ID for it when it first runs, which may be after `clone` has returned.
    return std::ranges::any_of(space_.tasks.threads(), [&](const Thread* each) {
      return each->identity.tid == 0 || each->claim.overlaps(range);
    });
  }

 private:
  const Space& space_;
};

void try_to_guard(Address page) {
  const LockedSpace space;
  if (const Mapping* mapping = space->memory.find(page)) {
    space->guards.guard(page, *mapping, published_code().fragments, ClaimsOfThreads(*space));
  }
}

/// Only a runtime writes this word at the beacon's address, so a task that has it can safely be sent the runtime's
/// signal.
bool has_guards(int id) {
  uint64_t word = 0;
  return read_from_task(id, CodeGuards::beacon, word) && word == CodeGuards::beacon_lit;
}

}  // namespace

Unguarded::Unguarded(Thread& thread, const Footprint& footprint)
    : claim_(thread.claim), is_everything_(footprint.is_everything()) {
  if (footprint.ranges().empty()) return;
  if (is_everything_) {
    ++claim_.claims_on_everything;
  } else {
    claim_.footprint = footprint;
    claim_.has_footprint = true;
  }
  if (!code_guards().is_in_use()) return;
  for (const AddressRange range : footprint.ranges()) code_guards().lift(range);
}

Unguarded::~Unguarded() {
  if (is_everything_) {
    --claim_.claims_on_everything;
  } else {
    claim_.has_footprint.store(false, std::memory_order_release);
  }
}

bool take_sample_of_check(const CacheExit& exit) {
  if (static_cast<int64_t>(Slot<SLOT_CHECKS_LEFT>::get()) >= 0) return false;
  CodeGuards& guards = code_guards();
  Slot<SLOT_CHECKS_LEFT>::set(guards.has_given_up() ? INT64_MAX : CodeGuards::checks_per_sample - 1);
  for (Address page = align_down(exit.target); page < exit.target + exit.length; page += page_bytes) {
    if (guards.sample(page)) try_to_guard(page);
  }
  return true;
}

bool end_guards_of_task(Thread& thread, int id) {
  constexpr timespec between_looks{0, 1'000'000};
  constexpr int most_looks = 2000;
  run_state->has_remote_writer = true;
  code_guards().give_up();
  return while_away(thread, [&] {
    for (int look = 0; look < most_looks; ++look) {
      if (!has_guards(id)) return true;
      siginfo_t poke{.si_signo = poke_signal, .si_code = poke_code};
      kernel(SYS_rt_sigqueueinfo, id, poke_signal, &poke);
      kernel(SYS_nanosleep, &between_looks, nullptr);
    }
    return false;
  });
}

// A thread that holds a lock does nothing, and the writer asks again.
void heed_remote_writer() {
  if (run_state->has_remote_writer && !holds_any_lock(Slot<SLOT_LOCK_OWNER>::get())) code_guards().give_up();
}

}  // namespace whittle::engine
