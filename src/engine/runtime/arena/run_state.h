#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "engine/runtime/arena/shared_lock.h"
#include "engine/runtime/arena/shared_turns.h"

namespace whittle::engine {

/// What the runtimes of one run share among themselves. It is sparse: only what is touched takes memory.
struct RunState {
  static constexpr size_t max_real_ids = 1U << 22;
  static constexpr size_t max_virtual_ids = 1U << 22;
  static constexpr size_t max_file_times = 1U << 22;

  std::atomic<uint32_t> tickets;  ///< The last that a SharedLockGuard drew.
  /// In the order in which they are taken.
  SharedLock query_lock;
  SharedLock file_times_lock;

  /// Some process has taken the means to write to another's memory, so none may guard its code any more.
  std::atomic<bool> has_remote_writer;

  /// What `/` is to a process. A mount has another number in each namespace.
  struct Root {
    uint64_t mount;
    uint64_t device;
    uint64_t inode;

    bool operator==(const Root&) const = default;
  };
  std::optional<Root> launchers_root;

  /// The hashes of the names of a harness's benchmarks, as a set with open addressing.
  std::array<std::atomic<uint64_t>, 1U << 20> benchmark_names;

  // The rest is for hermetic runs.

  std::atomic<int64_t> virtual_nanoseconds;  ///< Since the run began.
  int64_t real_start;                        ///< The real time then, as file systems read it.
  std::atomic<int32_t> virtual_ids_taken;
  std::atomic<uint32_t> file_time_count;

  struct Task {
    int32_t real_id;
    int64_t started_at;
    uint64_t barred_processors;  ///< Those that its affinity leaves out.
    std::atomic<int64_t> thread_nanoseconds;
    std::atomic<int64_t> cpu_nanoseconds;  ///< Of the whole process.
    std::atomic<int64_t> children_nanoseconds;
  };
  std::array<Task, max_virtual_ids> tasks;        ///< By virtual ID, counted from the lowest.
  std::array<int32_t, max_real_ids> virtual_ids;  ///< By real ID.

  struct alignas(16) FileTime {
    int64_t real;
    int64_t shown;
  };
  std::array<FileTime, max_file_times> file_times;  ///< In order of real time, and so of shown time too.

  SharedTurns turns;
};

/// It lies in the arena, so neither a fork nor an exec changes it.
inline constinit RunState* run_state = nullptr;

}  // namespace whittle::engine
