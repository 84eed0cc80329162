#pragma once

#include <linux/filter.h>

#include <atomic>
#include <vector>

#include "engine/runtime/system/parts.h"

namespace whittle::engine {

/// The seccomp filters that the program has put on a thread. syscalls/filter_calls.h says how they are applied.
/// Another thread can replace them, so they are used under the space lock.
struct CallFilters : KeptByFork {
  struct Filter {
    std::vector<sock_filter> code;
    bool came_by_prctl = false;
    bool has_listener = false;
  };

  std::vector<Filter> oldest_first;
  bool is_strict = false;
  std::atomic<bool> has_any = false;  ///< This alone needs no lock.

  void copy_from(const CallFilters& other) {
    oldest_first = other.oldest_first;
    has_any = other.has_any.load();
  }
  void inherit(const CallFilters& parent, const Clone& /*clone*/) { copy_from(parent); }
  void carry_over(ExecArchive& archive) {
    size_t count = oldest_first.size();
    archive.carry(count);
    oldest_first.resize(count);
    has_any = count != 0;
    for (Filter& filter : oldest_first) {
      archive.carry(filter.came_by_prctl, filter.has_listener);
      archive.carry_all(filter.code);
    }
  }
};

}  // namespace whittle::engine
