// RIP-relative operands with immediates after them, in each encoding.
#include "guest.inc"

function _start
        mov     dword ptr [rip + cell], 0x12345678
        add     word ptr [rip + cell], 0x1111
        xor     byte ptr [rip + cell], 0x0f
        imul    r9d, [rip + cell], 3
        expect  r9d, 0x369d3692
        pshufd  xmm9, [rip + cell], 0
        pextrd  [rip + cell + 4], xmm9, 3
        mov     ah, [rip + cell + 4]
        expect  ah, 0x86
        mov     eax, 0x12346786
        mov     edx, eax
        mov     ebx, 1
        mov     ecx, 2
        lock cmpxchg8b [rip + cell]
        jne     fail
        push    [rip + cell]
        pop     [rip + cell + 8]
        mov     eax, [rip + cell + 12]
        expect  eax, 2
        lea     rax, [rip + 1f]
        mov     [rip + cell], rax
        call    [rip + cell]
        jmp     pass
1:      ret

        .data
        .p2align 4
cell:   .zero   16
