#pragma once

// The signal handlers behind `Child`. Each class is in force for its own lifetime.

#include <sys/types.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <ctime>

namespace whittle {

/// Nothing in a signal says whether it was sent to us alone or to our group, so only the child can tell.
class SignalWitness {
 public:
  /// Whether the child has just had the same signal from the same sender. This is called in a signal's handler.
  [[nodiscard]] virtual bool has_seen(int signal, pid_t sender) const = 0;

 protected:
  ~SignalWitness() = default;
};

/// Sends a child the signals that would end us. A handler belongs to the whole process, so while one of these lives,
/// another does nothing.
class SignalForwarding {
 public:
  /// A child that `leads_group` gets them with its whole process group.
  SignalForwarding(pid_t child, bool leads_group, const SignalWitness* witness);
  SignalForwarding(const SignalForwarding&) = delete;
  SignalForwarding& operator=(const SignalForwarding&) = delete;
  ~SignalForwarding();

 private:
  static constexpr std::array signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

  bool is_in_force_ = false;
  std::array<struct sigaction, signals.size()> earlier_actions_{};
};

/// Has a signal that ends us kill a process group first. Ctrl-C alone would not reach any group but ours.
class DiesWithUs {
 public:
  DiesWithUs();
  DiesWithUs(const DiesWithUs&) = delete;
  DiesWithUs& operator=(const DiesWithUs&) = delete;
  ~DiesWithUs();

  /// Allocates nothing, so the child can name its own group before its exec.
  void set_group(pid_t group);

 private:
  std::atomic<pid_t>* entry_ = nullptr;
};

/// Kills a process group when its time is up. The work is done by a timer's signal, so the owner is free to block in
/// any call, and a stopwatch need not poll. The signal goes to the thread that made the deadline, which must also be
/// the one to destroy it: no signal can then arrive for a deadline that is gone.
class Deadline {
 public:
  /// Throws `could_not_measure` where the system has no timer to spare.
  Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

  void start(pid_t group, std::chrono::milliseconds limit);
  /// Any thread may call this.
  void cancel() { group_ = 0; }
  [[nodiscard]] bool was_reached() const { return was_reached_; }

 private:
  static void on_expiry(int signal, siginfo_t* info, void* context);

  timer_t timer_{};
  std::atomic<pid_t> group_ = 0;
  std::atomic<bool> was_reached_ = false;
};

}  // namespace whittle
