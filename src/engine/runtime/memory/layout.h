#pragma once

// Where the program's memory goes. The runtime chooses every address, so they are the same on each run with no help
// from the kernel.
//
//   0x1000'0000         the executable and its libraries, upwards: near the code cache, so one instruction reaches them
//   0x5000'0000         the runtime and its code cache
//   0x5500'0000'0000    the heap of `brk`, upwards
//   0x5550'0000'0000    other mappings, downwards
//   0x5554'0000'0000    the stack, downwards; the arguments and environment above it
//
// The address, thread and memory sanitizers all leave these ranges to the program.

#include "engine/runtime/system/constants.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine::layout {

constexpr Address lowest_hint{0x1'0000};
constexpr Address near_begin{0x1000'0000};
constexpr Address runtime_begin{RUNTIME_BEGIN};
constexpr Address runtime_end{RUNTIME_END};
constexpr Address vdso = runtime_begin - 0x1'0000;
constexpr Address heap{0x5500'0000'0000};
constexpr Address far_end{0x5550'0000'0000};
constexpr Address stack_limit{0x5551'0000'0000};
constexpr Address stack_top{0x5554'0000'0000};
/// The kernel puts what the runtime maps for itself above here.
constexpr Address kernel_chosen_begin{0x7000'0000'0000};
constexpr Address user_end{0x7fff'ffff'f000};

constexpr bool is_in_vdso(Address address) { return address - vdso < page_bytes; }
constexpr bool overlaps_runtime(Address begin, Address end) { return begin < runtime_end && end > runtime_begin; }

}  // namespace whittle::engine::layout
