#pragma once

// Does what the program's actions say with the signals that the runtime's handler has noted.

#include <optional>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// The number of a signal of which the process must now die.
using FatalSignal = std::optional<int>;

[[nodiscard]] FatalSignal deliver_signals(Thread& thread);

// Faults that the runtime finds in the processor's or the kernel's stead. The thread gets them before it goes on.
void raise_fetch_fault(Thread& thread, Address address);
void raise_invalid_opcode(Thread& thread);
void raise_bad_frame(Thread& thread);
/// `data` is what the seccomp filter that trapped the call has to say.
void raise_filtered_call(Thread& thread, long number, int data);

}  // namespace whittle::engine
