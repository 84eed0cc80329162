#pragma once

// A signal takes two steps. The kernel gives it to the runtime's handler, which only notes it and steers the thread
// into the runtime. There the thread's state is the program's own, and the runtime builds the frame that the kernel
// would have built (delivery.h).
//
// Where the signal found the thread         What the handler does
//   at one of the program's instructions      sends it into the runtime
//   inside code that the translator added     single-steps it to the next instruction of the program's
//   following a CallEvent out of line         nothing: the way back asks for those steps
//   in a system call, or about to make one    lets the call end, or turns it away
//   elsewhere in the runtime                  nothing: the way out looks for signals

#include <csignal>

namespace whittle::engine {

extern "C" {
/// The kernel calls the first, on a stack of the runtime's and with every signal blocked. That calls the second, which
/// returns to the third.
void whittle_signal_handler();
void whittle_on_signal(int signal, siginfo_t* info, void* context);
void whittle_return_from_signal();
}

}  // namespace whittle::engine
