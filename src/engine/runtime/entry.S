// Where the kernel starts the runtime, with the count of arguments at the top of the stack. main.cpp has the two steps.
// They are called from here so that the compiler cannot move any part of the second before the first.
#include "engine/runtime/system/macros.inc"

        .globl  _start
_start:
        lea     rdi, [rip + __ehdr_start]
        call    whittle_relocate
        mov     rdi, rsp
        call    whittle_main
