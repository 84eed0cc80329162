// More counters than fit beside the code cache, twice over: the second time must run the later translations.
#include "guest.inc"

function _start
        mov     ebx, 2
again:  test    ebx, ebx
        .rept   2200000
        .byte   0x74, 1, 0x90           // jz over a nop
        .endr
        dec     ebx
        jnz     again
        jmp     pass
end _start
