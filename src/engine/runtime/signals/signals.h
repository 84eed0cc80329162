#pragma once

// A signal takes two steps. The kernel gives it to the runtime's handler, which only notes it and steers the thread
// into the runtime (arrival.cpp). There the thread's state is the program's own, and the runtime builds the frame that
// the kernel would have built (delivery.cpp).
//
// Where the signal found the thread      What the handler does
//   at one of the program's instructions   sends it into the runtime
//   inside code that the translator added  single-steps it to the next instruction of the program's
//   in a system call, or about to make one  lets the call end or turns it away
//   elsewhere in the runtime               nothing: the way out looks for signals

#include "engine/runtime/thread.h"

namespace whittle::engine {

/// Learns what this process inherited, and puts the runtime's handler in place.
void start_signals(Thread& thread);
/// Gives the kernel the action that serves the program's.
void install_action(int signal, const SignalAction& action);
/// Makes the kernel's state the program's, for an exec; `start_signals_again` undoes that.
void hand_over_signals(Thread& thread);
void start_signals_again(Thread& thread);

void set_program_mask(Thread& thread, SignalSet mask);
/// For a moment in which the thread has no slots or no stack. Nothing may fault meanwhile.
void block_all_signals();

void deliver_signals(Thread& thread);
void return_from_handler(Thread& thread);
void raise_fetch_fault(Thread& thread, Address address, bool invalid_opcode);

/// `sigaltstack`, but for the copying.
AlternateStack describe_alternate_stack(Thread& thread);
long set_alternate_stack(Thread& thread, AlternateStack stack);

}  // namespace whittle::engine
