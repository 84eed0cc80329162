#pragma once

// What the tasks of a run that takes turns share. turns/locked_turns.h guards it. It starts as zeros.

#include <algorithm>
#include <atomic>

#include "engine/runtime/system/virtual_timer.h"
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

/// When it is full, it forgets the oldest.
template <size_t capacity>
class FileSet {
 public:
  void add(FileIdentity file) { files_[added_++ % capacity] = file; }
  [[nodiscard]] bool contains(FileIdentity file) const {
    return std::ranges::count(std::span(files_).first(std::min(added_, capacity)), file) != 0;
  }

 private:
  size_t added_;
  std::array<FileIdentity, capacity> files_;
};

struct Port {
  bool is_own = false;     ///< One of the run's sockets has listened or connected with it.
  bool is_chosen = false;  ///< The program asked for it by number. Any other is the kernel's random choice.
};

/// The kernel may give one port to several clients, if their servers differ.
struct Connection {
  uint16_t client_port;
  uint16_t server_port;
  uint16_t shown_port;  ///< What the program is told in place of the client's; 0 in an unused entry.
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
  bool has_touched_files;     ///< A task has used a file since the clock last made a long skip.
  uint64_t skips;

  turns::Reach io_signals;   ///< From how far away a descriptor may send its owner a signal.
  uint32_t writers_in_open;  ///< How many tasks wait to open a FIFO for writing.
  uint64_t device_of_pipes;

  std::atomic<uint64_t> shared_memories;  ///< How many without a file there have been.
  uint32_t ipc_object_count;
  std::array<IpcObject, 1U << 16> ipc_objects;  ///< In the order of their virtual IDs.
  FileSet<256> inherited;                       ///< The open files with which the command began.
  FileSet<4096> fifos;                          ///< Those that the run has made. Any other belongs to the outside.
  uint32_t connection_count;
  std::array<Connection, 1U << 20> connections;  ///< A hash table.
  std::array<Port, 1U << 16> ports;              ///< By their numbers, in the network's byte order.
  uint32_t shared_timer_count;
  std::array<VirtualTimer, 1U << 16> shared_timers;  ///< Of descriptors that several processes may have.

  std::array<std::atomic<uint32_t>, turns::max_seats> bells;  ///< A futex for each task to sleep on.
  turns::TaskTable tasks;
  turns::FutexQueues futexes;
};

}  // namespace whittle::engine
