#pragma once

// seccomp. In the kernel, the program's filter would judge the runtime's calls too, and would see the program's with
// changed arguments. So the runtime keeps the filter, and applies it to each call just as the program makes it.
//
// The kernel gets a disarmed copy. It thereby checks the code and the caller's rights, reports the thread's mode, and
// decides whether other threads can take the filter, all as it would natively.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long filter_calls(Call& call);
/// For `prctl(PR_SET_SECCOMP)`.
long filter_calls_by_prctl(Call& call);

/// Where the thread's filters stop the call, does what they say, and returns what the call gives.
std::optional<long> apply_filters(Call& call);

}  // namespace whittle::engine
