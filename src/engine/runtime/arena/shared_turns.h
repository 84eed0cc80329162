#pragma once

// What the tasks of a run that takes turns share. turns/locked_turns.h guards it. It starts as zeros.

#include <atomic>
#include <bitset>

#include "engine/turns/futex_queues.h"

namespace whittle::engine {

/// The kernel ends or stops a task after that has given up its turn. The next holder waits until it is done, so that
/// pipes close and signals come at the same point on every run.
struct Fence {
  enum class Kind : uint8_t { none, thread_ends, process_ends, process_stops };
  Kind kind;
  int32_t real_process;
  int32_t real_thread;
};

struct FileIdentity {
  uint64_t device;
  uint64_t inode;

  bool operator==(const FileIdentity&) const = default;
};

struct IpcObject {
  int32_t maker;
  int32_t real_id;

  bool operator==(const IpcObject&) const = default;
};

struct SharedTurns {
  std::atomic<int32_t> locker;  ///< A thread's real ID, or 0.
  std::atomic<turns::Seat> holder;
  std::atomic<uint64_t> progress;  ///< Grows whenever the holder is seen to be at work.
  Fence fence;
  int32_t last_to_run;  ///< The virtual ID of the last task that ran any of the program.
  bool has_odd_time;    ///< The clock has followed single instructions since it was last rounded.

  // While nobody can run.
  int64_t idle_since;         ///< On the real clock; 0 once somebody does.
  int64_t idle_until;         ///< On the virtual clock.
  bool has_idled_for_real;    ///< So whatever ends a wait now has come by the real clock.
  bool expects_outside;       ///< Since the last standstill, a task has looked for something from outside in vain.
  bool has_polled_inherited;  ///< A task has found that such a file had nothing for it yet.
  bool has_made_fifo;         ///< Until then, a FIFO that has a name belongs to the outside.
  bool has_touched_files;     ///< Since the last skip.
  uint64_t skips;

  std::atomic<uint64_t> shared_memories;  ///< How many without a file there have been.
  uint32_t ipc_object_count;
  std::array<IpcObject, 1U << 16> ipc_objects;  ///< In the order of their virtual IDs.
  uint32_t inherited_count;
  std::array<FileIdentity, 256> inherited;  ///< The open files with which the command began.
  std::bitset<1U << 16> ports;              ///< The TCP ports that the run's own sockets have had.

  std::array<std::atomic<uint32_t>, turns::max_seats> bells;  ///< A futex for each task to sleep on.
  turns::TaskTable tasks;
  turns::FutexQueues futexes;
};

}  // namespace whittle::engine
