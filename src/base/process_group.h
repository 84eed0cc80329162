#pragma once

#include <sys/types.h>

#include <atomic>

namespace whittle {

/// Ctrl-C does not reach a child that has its own process group. While this lives, a signal that ends us kills that
/// whole group first.
class DiesWithUs {
 public:
  explicit DiesWithUs(pid_t group);
  DiesWithUs(const DiesWithUs&) = delete;
  DiesWithUs& operator=(const DiesWithUs&) = delete;
  ~DiesWithUs();

 private:
  std::atomic<pid_t>* place_ = nullptr;
};

}  // namespace whittle
