#pragma once

// An inlined function's `ret` goes straight on in its caller. That is right only while the return address on the stack
// is the one that the call pushed, so where that cannot be proved, it is checked. A `cmp` is cheap but changes the
// flags, and a return that fails the check may go to code that reads them. So the check goes before an earlier
// instruction that replaces the flags anyway, if no store comes in between:
//
//   mov  [rdi], rax
//   cmp  qword [rsp+0x18], <return address>      ; added
//   jne  <leave the block here>                  ; added
//   add  rsp, 0x10
//   pop  rbx
//   lea  rsp, [rsp+8]                            ; in place of the ret
//
// Where there is no such place, a longer sequence before the `ret` keeps the flags.

#include "engine/translate/hot/body.h"

namespace whittle::engine {

/// Sets the stretches' checkpoints, and what the body's callers may take for granted.
void place_return_checks(const Fragment& fragment, Body& body);

}  // namespace whittle::engine
