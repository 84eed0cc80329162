#pragma once

#include "engine/runtime/cache/code_cache.h"
#include "engine/runtime/counting/harness_state.h"
#include "engine/runtime/memory/running_file.h"
#include "engine/runtime/tasks/task_list.h"

namespace whittle::engine {

/// Everything that the tasks of one address space share. A part may use those declared before it.
struct Space {
  explicit Space(uint32_t number) : log(number) {}

  LogWriter log;
  CounterTable counters;
  PlaceTable places{log};
  Images images{log};
  Memory memory{images};
  StartData start_data;
  RunningFile running_file;
  CodeGuards guards;
  CodeCache cache{log, counters, places, images, memory, guards};
  Banks banks{log, counters};
  NearBank near_bank{counters};
  Simulations simulations{log, places};
  SpaceHeap heap{log};
  RegionTable regions{log};
  CallsInDoubt calls_in_doubt;
  StoppedGoroutines goroutines;
  HarnessState harness;
  TaskList tasks;

  WHITTLE_PARTS(log, counters, places, images, memory, start_data, running_file, guards, cache, banks, near_bank,
                simulations, heap, regions, calls_in_doubt, goroutines, harness, tasks)

  /// Gives the space an empty code cache.
  void start_cache_at(AddressRange place);

  /// A thread that is ready to count, once it has attached and chosen a bank.
  Thread& add_thread(Process& process);
  /// The thread must have vacated its meter, or be gone.
  void remove_thread(Thread& thread);

  /// Makes the thread the first of a new process, and tells the launcher of both.
  void announce_process(Thread& thread);
  /// Tells the launcher of a new thread, or of a new name.
  void announce_thread(const Thread& thread);
};

/// The only way to the Space, which holds the space lock for as long as it lives. Before it lets go, it drops the
/// translations of any code that has changed meanwhile, so no caller can forget to.
class LockedSpace {
 public:
  /// Makes this runtime's Space.
  static void create(uint32_t number);

  LockedSpace() = default;
  ~LockedSpace() {
    if (space_->memory.picture().has_dropped_code()) space_->cache.forget_dropped_code();
  }
  LockedSpace(const LockedSpace&) = delete;
  LockedSpace& operator=(const LockedSpace&) = delete;

  Space* operator->() const { return space_; }
  Space& operator*() const { return *space_; }

  // These three parts say why they need no lock.
  friend const PublishedCode& published_code();
  friend NearBank& near_bank();
  friend CodeGuards& code_guards();

 private:
  static inline constinit Space* space_ = nullptr;
  LockGuard guard_{space_lock};
};

inline const PublishedCode& published_code() { return LockedSpace::space_->cache.published(); }
inline CodeGuards& code_guards() { return LockedSpace::space_->guards; }
inline NearBank& near_bank() { return LockedSpace::space_->near_bank; }

}  // namespace whittle::engine
