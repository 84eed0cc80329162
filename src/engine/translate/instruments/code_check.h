#pragma once

// Code that may change at any time is compared with its translation: at the start of each block, and after each store.
// Where the runtime may come to guard the code's pages, the comparison lies after the fragment, and a *switch* leads to
// it. One store turns that jump into a `nop` of the same length, or back:
//
//   on    e9 d0 d1 d2 d3    jmp comparison
//   off   0f 1f 44 d2 d3    nop
//
// Nothing else differs, so a thread may be anywhere in the fragment when that happens.

#include "engine/translate/code_writer.h"

namespace whittle::engine {

/// Emits a comparison of the first few `instructions` with what they are now, or a switch for one. It enters the
/// runtime if they differ. Returns how many it covers. It stops after a store, which might change the very next one.
size_t emit_code_check(CodeWriter& writer, std::span<const Instruction> instructions);

/// Emits the comparisons that the fragment's switches lead to. Each takes one from SLOT_CHECKS_LEFT, and enters the
/// runtime when that has run out, which shows where the time goes.
void emit_switched_checks(CodeWriter& writer);

/// The first four bytes of a switch that is off, from those that it has while it is on.
constexpr uint32_t switched_off(uint32_t on) { return (on & 0xff00'0000) | 0x0044'1f0f; }

}  // namespace whittle::engine
