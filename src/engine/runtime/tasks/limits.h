#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <optional>

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/parts.h"

namespace whittle::engine {

/// The limits that the program has set, where the kernel would apply them to the runtime's memory and files as well.
/// syscalls/limit_calls.h says what the kernel is told in their place.
class ProcessLimits : public KeptByFork {
 public:
  static constexpr bool is_on_memory(int resource) { return resource == RLIMIT_AS || resource == RLIMIT_DATA; }
  static constexpr bool covers(int resource) { return is_on_memory(resource) || resource == RLIMIT_FSIZE; }

  /// Nothing where the kernel's own limit is the program's.
  [[nodiscard]] const std::optional<rlimit>& operator[](int resource) const { return limits_[resource]; }
  void set(int resource, rlimit limit) { limits_[resource] = limit; }
  [[nodiscard]] rlim_t soft(int resource) const {
    return limits_[resource].value_or(rlimit{RLIM_INFINITY, RLIM_INFINITY}).rlim_cur;
  }

  void carry_over(ExecArchive& archive) { archive.carry(limits_); }

 private:
  std::array<std::optional<rlimit>, RLIM_NLIMITS> limits_;
};

/// Gives one of the kernel's soft limits another value for as long as it lives, within the hard limit.
class BorrowedLimit {
 public:
  BorrowedLimit(int resource, rlim_t soft) : resource_(resource) {
    kernel(SYS_getrlimit, resource, &before_);
    const rlimit borrowed{std::min(soft, before_.rlim_max), before_.rlim_max};
    kernel(SYS_setrlimit, resource, &borrowed);
  }
  ~BorrowedLimit() { kernel(SYS_setrlimit, resource_, &before_); }
  BorrowedLimit(const BorrowedLimit&) = delete;
  BorrowedLimit& operator=(const BorrowedLimit&) = delete;

 private:
  int resource_;
  rlimit before_{};
};

}  // namespace whittle::engine
