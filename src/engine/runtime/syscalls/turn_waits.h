#pragma once

// Where tasks take turns, nobody waits in the kernel. A call is tried without waiting, and if it is not ready its
// thread parks until it is worth trying again. A try that is in vain runs none of the program, so no count shows it.

#include "engine/runtime/syscalls/waits.h"
#include "engine/runtime/turns/turns.h"

namespace whittle::engine {

using turns::Awaits;
using turns::Reach;

/// What surrounds every call. `handler` is the one that a hermetic run would use, or null.
long perform_in_turn(Call& call, Handler handler);

/// A call's result, or nothing where it would have to wait.
using Attempt = std::optional<long>;

/// One call's wait. The thread's signals are held back from its first `park` on.
class TurnWait {
 public:
  enum class OnSignal : uint8_t { fails, restarts_if_asked, restarts };

  TurnWait(Call& call, Awaits awaits, OnSignal on_signal)
      : call_(call), wait_{.awaits = awaits}, on_signal_(on_signal) {}

  /// Takes the timeout and the mask that the call's description names. False if the kernel would reject them.
  [[nodiscard]] bool read_arguments();
  [[nodiscard]] bool read_timeout(const Timeout& timeout);
  void set_deadline(int64_t deadline) { wait_.deadline = deadline; }
  /// `option` is SO_SNDTIMEO or SO_RCVTIMEO, of the call's first argument.
  void obey_socket_timeout(int option);
  void widen_reach(Reach reach) { wait_.reach = std::max(wait_.reach, reach); }
  [[nodiscard]] bool has_deadline() const { return wait_.deadline != turns::never; }
  [[nodiscard]] int64_t time_left() const { return std::max<int64_t>(wait_.deadline - virtual_now(), 0); }

  /// For a call that has been tried once already. Gives `on_timeout` when the time is up.
  template <typename Try>
  long until(long on_timeout, Try attempt) {
    for (;;) {
      if (const Attempt interrupted = take_signal()) return *interrupted;
      if (has_run_out()) return on_timeout;
      park();
      if (const Attempt result = attempt()) return succeed(*result);
    }
  }

  /// Tells the program how much is left, where its call does that.
  void write_back_timeout() const;

 private:
  [[nodiscard]] Attempt take_signal();
  [[nodiscard]] bool has_run_out();
  void park();
  long succeed(long result);

  Call& call_;
  turns::Wait wait_;
  OnSignal on_signal_;
  std::optional<SignalSet> mask_;
  std::optional<Timeout> timeout_;
  std::optional<HeldBackSignals> held_back_;
  bool is_signalled_ = false;
};

/// Makes a call that cannot wait.
long try_call(Call& call, long number, const CallArguments& arguments);
/// The call's own arguments, with no mask and a timeout that has run out.
CallArguments with_no_time(const Call& call, timespec& zero);
/// `result`, unless that is `not_yet`.
inline Attempt unless(long not_yet, long result) { return result == not_yet ? std::nullopt : Attempt(result); }

long give_up_turn(Call& call);
long sleep_in_turn(Call& call);
long sleep_on_clock_in_turn(Call& call);
long try_until_timeout(Call& call);
long try_to_wait_for_child(Call& call);
long try_to_lock_file(Call& call);
long try_semaphores(Call& call);
long try_message_queue(Call& call);
/// For a wait that only the kernel can end. The others go on meanwhile, so the run is not repeatable.
long wait_without_turn(Call& call);

}  // namespace whittle::engine
