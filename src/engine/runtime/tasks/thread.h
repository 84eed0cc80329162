#pragma once

#include <string>
#include <vector>

#include "engine/runtime/counting/goroutine_state.h"
#include "engine/runtime/counting/heap_state.h"
#include "engine/runtime/counting/meter.h"
#include "engine/runtime/counting/promotion_pace.h"
#include "engine/runtime/files/descriptor_table.h"
#include "engine/runtime/memory/footprint.h"
#include "engine/runtime/tasks/call_filters.h"
#include "engine/runtime/tasks/process.h"

namespace whittle::engine {

/// How other threads, and the signal handler, get a thread to stay in the runtime.
struct Attention : EndedByExec {
  /// Why the thread must not go back to the program yet.
  enum Reason : uint32_t { signal_arrived = 1, must_stop = 2, counting_changed = 4, must_pause = 8 };
  /// While a thread is not `running`, its counts are whole, and it will look at `reasons` before they change.
  enum Activity : uint32_t { running, in_kernel, stopped };

  std::atomic<uint32_t> reasons = 0;
  std::atomic<uint32_t> activity = running;
  std::atomic<uint32_t> gone = 0;  ///< The thread has ended, and no longer uses its stacks.
  /// It changes only under the space lock.
  std::atomic<bool> is_pausing_others = false;

  [[nodiscard]] bool is_wanted() const { return reasons != 0; }
  [[nodiscard]] bool has(Reason reason) const { return (reasons & reason) != 0; }
  /// Returns whether it was set.
  bool clear(Reason reason) { return (reasons.fetch_and(~reason) & reason) != 0; }

  void after_fork(const Clone& /*clone*/) { reasons = 0; }
  /// A thread that is born while its process is being stopped must stop too. Likewise for a pause of its space.
  void inherit(const Attention& parent, const Clone& clone) {
    reasons = parent.reasons & (must_pause | (clone.is_thread() ? uint32_t{must_stop} : 0));
  }
};

struct ThreadIdentity : EndedByExec {
  Process* process = nullptr;
  uint32_t lock_owner = 0;
  int tid = 0;  ///< 0 until the thread has started.
  int virtual_tid = 0;
  uint32_t number = 0;  ///< Within its process, from 1; 0 until it is announced.
  std::string name;
  bool removed_by_parent = false;  ///< A child of `vfork` is, when the parent wakes.

  void after_fork(const Clone& clone) {
    virtual_tid = clone.virtual_id;
    removed_by_parent = false;
  }
  void inherit(const ThreadIdentity& parent, const Clone& clone) {
    name = parent.name;
    virtual_tid = clone.virtual_id;
    removed_by_parent = clone.has(CLONE_VFORK);
  }
};

/// The arguments of an exec that is under way. The thread owns them because a child of `vfork` that execs never comes
/// back to free what it has on its stack, and its memory is its parent's.
struct ExecWords : KeptByFork, NotInherited, EndedByExec {
  std::vector<std::string> words;
  std::vector<const char*> pointers;
};

/// The runtime's stack for the thread lies just below this, and its signal handler's stack below that.
struct alignas(64) Thread {
  static constexpr size_t signal_stack_bytes = 64U << 10;
  static constexpr size_t stacks_bytes = signal_stack_bytes + (128U << 10);

  // The assembly finds these two by their offsets.
  Registers registers;
  Attention attention;

  Position position;
  ThreadIdentity identity;
  ThreadSignals signals;
  Meter meter;
  PromotionPace promotion;
  ThreadRegions regions;
  ThreadGoroutine goroutine;
  ThreadHeap heap;
  RepeatedCall repeated_call;
  ThreadFiles files;
  MemoryClaim claim;
  CallFilters filters;
  RandomStream random;
  ThreadClock clock;
  ThreadTurn turn;
  ExecWords exec;

  WHITTLE_PARTS(registers, attention, position, identity, signals, meter, promotion, regions, goroutine, heap,
                repeated_call, files, claim, filters, random, clock, turn, exec)

  [[nodiscard]] Process& process() const { return *identity.process; }

  /// The thread itself calls this first of all, with every signal blocked: it gets its slots and its signal stack.
  void attach();
};

/// Whether the task with this real ID is `thread` or one of its siblings.
inline bool is_in_process(const Thread& thread, int id) {
  const int pid = thread.process().identity.pid;
  return id == pid || (id > 0 && kernel(SYS_tgkill, pid, id, 0) == 0);
}

inline Thread& this_thread() { return *reinterpret_cast<Thread*>(Slot<SLOT_THREAD>::get()); }

}  // namespace whittle::engine
