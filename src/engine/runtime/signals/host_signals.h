#pragma once

// The program's actions and masks are the runtime's to keep. This gives the kernel those that serve them.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Learns what this process inherited, and puts the runtime's handler in place. `ignored` has the signals that
/// were ignored before the exec, and so may be pending.
void start_signals(Thread& thread, SignalSet ignored);
SignalSet ignored_signals(Process& process);
void install_action(int signal, const SignalAction& action);

/// Makes the kernel's state the program's own, for an exec.
void hand_over_signals(Thread& thread);
/// Undoes that, when the exec has failed.
void take_back_signals(Thread& thread);

void set_program_mask(Thread& thread, SignalSet mask);

/// For as long as it lives, the fault signals that the runtime has held back are pending in the kernel, for a system
/// call that acts on such signals. Nothing may fault meanwhile, so the program's memory must be read beforehand.
class PendingAsNatively {
 public:
  PendingAsNatively(Thread& thread, SignalSet mask_in_call);
  ~PendingAsNatively();
  PendingAsNatively(const PendingAsNatively&) = delete;
  PendingAsNatively& operator=(const PendingAsNatively&) = delete;

 private:
  Thread& thread_;
  SignalSet given_back_;
};

/// Has the kernel keep all signals but faults, until the next `set_program_mask`.
void hold_back_signals();
/// Takes a signal that has been held back, if `mask` lets one in. Returns whether any now awaits delivery.
bool let_signal_in(Thread& thread, SignalSet mask);

/// For a moment in which the thread has no slots or no stack. Nothing may fault meanwhile.
void block_all_signals();

/// Lets the launcher know that the command has had a signal, so that it does not pass on its own copy of it.
void note_sent_signal(int signal, int code, int sender);

/// Ends the process by a signal's default action, unless that is denied to it as the first of a PID namespace.
void raise_fatally(int pid, int tid, int signal);

constexpr SignalSet ignored_by_default =
    signal_bit(SIGCHLD) | signal_bit(SIGURG) | signal_bit(SIGWINCH) | signal_bit(SIGCONT);
constexpr SignalSet stopping_by_default = signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);

}  // namespace whittle::engine
