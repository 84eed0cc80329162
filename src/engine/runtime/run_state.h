#pragma once

#include <atomic>

#include "engine/runtime/cpu_model.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {

/// What the runtimes of one run share among themselves. It is sparse: only what is touched takes memory.
struct RunState {
  static constexpr size_t max_real_ids = 1U << 22;
  static constexpr size_t max_virtual_ids = 1U << 22;
  static constexpr size_t max_file_times = 1U << 22;

  std::atomic<int64_t> virtual_nanoseconds;  ///< Since the run began.
  int64_t real_start;                        ///< The real time then, as file systems read it.
  std::atomic<int32_t> virtual_ids_taken;
  Lock file_times_lock;
  uint32_t file_time_count;

  struct Task {
    int32_t real_id;
    std::atomic<int64_t> cpu_nanoseconds;
    std::atomic<int64_t> children_nanoseconds;
  };
  std::array<Task, max_virtual_ids> tasks;
  std::array<int32_t, max_real_ids> virtual_ids;

  struct FileTime {
    int64_t real, shown;
  };
  std::array<FileTime, max_file_times> file_times;  ///< Sorted by both.
};

inline RunState* run_state = nullptr;

}  // namespace whittle::engine
