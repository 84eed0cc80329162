#pragma once

// What threads do about the guards of cache/code_guards.h.

#include "engine/runtime/tasks/space.h"

namespace whittle::engine {

/// While it lives, no page of the footprint is guarded. Only one for everything may be nested in another.
class Unguarded {
 public:
  Unguarded(Thread& thread, const Footprint& footprint);
  ~Unguarded();
  Unguarded(const Unguarded&) = delete;
  Unguarded& operator=(const Unguarded&) = delete;

 private:
  MemoryClaim& claim_;
  const bool is_everything_;
};

/// For a thread that a comparison has sent into the runtime. Returns false if that found a change. Otherwise the thread
/// only reports the comparison, which may get its page guarded, and is to make it again.
bool take_sample_of_check(const CacheExit& exit);

/// For a thread that is about to get at the memory of the task with this real ID. From now on no process of the run
/// makes guards. Returns false if that task has some, and does not lift them soon, as when it is stopped.
bool end_guards_of_task(Thread& thread, int id);
/// The signal handler calls this at each poke, since that is how the other process asks.
void heed_remote_writer();

}  // namespace whittle::engine
