#pragma once

// Calls that act on ranges of memory without mapping any, and need more than the kind `range` gives them.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long bind_memory(Call& call);
long rearrange_pages(Call& call);
long advise_on_process(Call& call);

/// For the handler of `ioctl`. Nothing where the request is not one for `userfaultfd` that needs attention.
std::optional<long> control_user_faults(Call& call);

}  // namespace whittle::engine
