#include "base/child_signals.h"

#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "base/error.h"

namespace whittle {
namespace {

/// As `kill` takes it: negative for a group. It is 0 while nothing is forwarded.
std::atomic<pid_t> forwarding_target = 0;
std::atomic<const SignalWitness*> forwarding_witness = nullptr;

/// A signal handler reads this, so it has no lock and a fixed size: more than there can be work trees.
std::array<std::atomic<pid_t>, 1024> groups_that_die_with_us;
/// Marks an entry that is taken, but has no group yet. A vacant one is 0.
constexpr pid_t group_to_come = -1;

struct sigaction action_that_calls(void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  return action;
}

/// Leaves errno as the interrupted code had it.
void kill_from_handler(pid_t target, int signal) {
  const int earlier = errno;
  kill(target, signal);
  errno = earlier;
}

void forward(int signal, siginfo_t* info, void* /*context*/) {
  const pid_t target = forwarding_target;
  if (target == 0) return;
  // The terminal signals our whole group, so a child that is in it has the signal already.
  const bool child_has_it = info->si_code == SI_KERNEL && target > 0;
  const bool child_sent_it = info->si_pid == std::abs(target);
  if (child_has_it || child_sent_it) return;
  const SignalWitness* witness = forwarding_witness;
  // The witness may pause, and a later signal that another thread handles must not overtake this one meanwhile.
  static std::atomic<unsigned> arrived = 0;
  static std::atomic<unsigned> passed_on = 0;
  const int earlier = errno;
  for (const unsigned turn = arrived++; passed_on != turn;) poll(nullptr, 0, 1);
  if (witness == nullptr || !witness->has_seen(signal, info->si_pid)) kill(target, signal);
  ++passed_on;
  errno = earlier;
}

void kill_groups_and_end(int signal) {
  for (const pid_t group : groups_that_die_with_us) {
    if (group > 0) kill(-group, SIGKILL);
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

SignalForwarding::SignalForwarding(pid_t child, bool leads_group, const SignalWitness* witness) {
  pid_t vacant = 0;
  is_in_force_ = forwarding_target.compare_exchange_strong(vacant, leads_group ? -child : child);
  if (!is_in_force_) return;
  forwarding_witness = witness;
  struct sigaction forwarding = action_that_calls(forward);
  // Within one thread the handlers must not nest, or the inner would wait for the outer for ever.
  for (const int signal : signals) sigaddset(&forwarding.sa_mask, signal);
  for (size_t index = 0; index < signals.size(); ++index) {
    sigaction(signals[index], &forwarding, &earlier_actions_[index]);
  }
}

SignalForwarding::~SignalForwarding() {
  if (!is_in_force_) return;
  for (size_t index = 0; index < signals.size(); ++index) sigaction(signals[index], &earlier_actions_[index], nullptr);
  forwarding_witness = nullptr;
  forwarding_target = 0;
}

DiesWithUs::DiesWithUs() {
  static std::once_flag caught;
  std::call_once(caught, catch_fatal_signals);
  for (std::atomic<pid_t>& entry : groups_that_die_with_us) {
    if (pid_t vacant = 0; entry.compare_exchange_strong(vacant, group_to_come)) {
      entry_ = &entry;
      return;
    }
  }
}

DiesWithUs::~DiesWithUs() {
  if (entry_ != nullptr) *entry_ = 0;
}

void DiesWithUs::set_group(pid_t group) {
  if (entry_ != nullptr) *entry_ = group;
}

Deadline::Deadline() {
  // A real-time signal is queued once for each timer, and leaves SIGALRM with its usual meaning.
  const struct sigaction action = action_that_calls(on_expiry);
  sigaction(SIGRTMIN, &action, nullptr);
  sigset_t timer_signal;
  sigemptyset(&timer_signal);
  sigaddset(&timer_signal, SIGRTMIN);
  pthread_sigmask(SIG_UNBLOCK, &timer_signal, nullptr);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = gettid();  // Debian 12's glibc lacks the documented name, `sigev_notify_thread_id`.
  event.sigev_signo = SIGRTMIN;
  event.sigev_value.sival_ptr = this;
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
    throw could_not_measure("cannot make a timer for a timeout: {}; raise `ulimit -i`", errno_text());
  }
}

Deadline::~Deadline() { timer_delete(timer_); }

void Deadline::start(pid_t group, std::chrono::milliseconds limit) {
  group_ = group;
  const itimerspec once{.it_value = {.tv_sec = limit.count() / 1000, .tv_nsec = limit.count() % 1000 * 1'000'000}};
  timer_settime(timer_, 0, &once, nullptr);
}

void Deadline::on_expiry(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_TIMER) return;
  Deadline& deadline = *static_cast<Deadline*>(info->si_value.sival_ptr);
  const pid_t group = deadline.group_;
  if (group == 0) return;
  deadline.was_reached_ = true;
  kill_from_handler(-group, SIGKILL);
}

}  // namespace whittle
