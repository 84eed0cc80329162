// Data follows a call that never returns, and the program ends in the middle of a function.
#include "guest.inc"

function _start
        call    ends
        .byte   0x06, 0x62, 0xff, 0xff, 0x65, 0x8b, 0x00, 0xcd, 0x80, 0xe9
ends:   mov     ebx, 4
1:      dec     ebx
        jnz     2f
        system_call 60, 0
        add     eax, 1
2:      add     eax, 2
        jmp     1b
