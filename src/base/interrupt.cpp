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

void outlive_signal(int signal) {
  // An empty handler, unlike SIG_IGN, is not inherited across exec. A signal that came to us ignored stays so.
  const auto earlier = std::signal(signal, [](int) {});
  if (earlier == SIG_IGN) std::signal(signal, SIG_IGN);
}

}  // namespace whittle
