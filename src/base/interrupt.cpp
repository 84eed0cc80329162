#include "base/interrupt.h"

#include <atomic>
#include <csignal>

namespace whittle {
namespace {

std::atomic<bool> interrupt_seen = false;

}  // namespace

void catch_first_interrupt() {
  struct sigaction action = {};
  action.sa_handler = [](int) { interrupt_seen = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

bool interrupted() { return interrupt_seen.load(std::memory_order_relaxed); }

}  // namespace whittle
