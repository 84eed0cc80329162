#pragma once

// Runs the classic BPF of a seccomp filter.

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <span>

namespace whittle::engine {

/// Returns the filter's verdict. The kernel must have accepted the code, which is not checked here.
uint32_t run_filter(std::span<const sock_filter> code, const seccomp_data& call);

/// Makes the code allow every call, and leaves it just as acceptable to the kernel as it was.
void disarm_filter(std::span<sock_filter> code);

}  // namespace whittle::engine
