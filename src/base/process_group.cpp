#include "base/process_group.h"

#include <array>
#include <csignal>
#include <mutex>

namespace whittle {
namespace {

/// Read by a signal handler, so it has no lock and a fixed size: more than there can be work trees.
std::array<std::atomic<pid_t>, 1024> groups;

void kill_groups_and_end(int signal) {
  for (const pid_t group : groups) {
    if (group != 0) kill(-group, SIGKILL);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_fatal_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_handler = kill_groups_and_end;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

DiesWithUs::DiesWithUs(pid_t group) {
  static std::once_flag caught;
  std::call_once(caught, catch_fatal_signals);
  for (std::atomic<pid_t>& place : groups) {
    if (pid_t vacant = 0; place.compare_exchange_strong(vacant, group)) {
      place_ = &place;
      return;
    }
  }
}

DiesWithUs::~DiesWithUs() {
  if (place_ != nullptr) *place_ = 0;
}

}  // namespace whittle
