// What every assembly file of the runtime starts with.
#include "engine/runtime/system/constants.h"

        .section .note.GNU-stack, "", @progbits
        .intel_syntax noprefix
        .text

.macro routine name
        .globl  whittle_\name
whittle_\name:
.endm

// For what translated code branches to. It runs as a copy at the start of the code cache, so it may refer to nothing
// outside the section, except through the NearWords. A signal single-steps through all of it.
.macro near_section
        .section whittle_near, "ax", @progbits
.endm

// Compiled code expects neither the direction flag nor alignment checks.
.macro clear_flags
        push    0
        popfq
.endm
