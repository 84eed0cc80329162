// What every assembly file of the runtime starts with.
#include "engine/runtime/system/constants.h"

        .section .note.GNU-stack, "", @progbits
        .intel_syntax noprefix
        .text

.macro routine name
        .globl  whittle_\name
whittle_\name:
.endm

// For what translated code runs before it has left the program's side. A signal single-steps through all of it.
.macro stepped_section
        .section whittle_stepped, "ax", @progbits
.endm

// Compiled code expects neither the direction flag nor alignment checks.
.macro clear_flags
        push    0
        popfq
.endm
