// Nothing is written in the 128 bytes below the stack pointer, whatever kind of branch is taken.
#include "guest.inc"

function _start
        mov     ecx, 16
1:      lea     rax, [rsp - 136]
        mov     [rax + rcx * 8], rcx
        loop    1b
        lea     rdx, [rip + 2f]
        jmp     rdx
2:      system_call 39
        xor     eax, eax
        cpuid
        mov     ecx, 16
3:      mov     rax, [rsp + rcx * 8 - 136]
        expect  rax, rcx
        dec     ecx
        jnz     3b
        jmp     pass
