// Flags stay live across calls, returns and indirect jumps.
#include "guest.inc"

function _start
        mov     ebx, 5
1:      mov     eax, 0x7fffffff
        add     eax, 1                  // OF and SF, but neither CF nor ZF.
        call    tests_flags
        jno     fail
        lea     rdx, [rip + tests_flags]
        call    rdx
        lea     rdx, [rip + 2f]
        jmp     rdx
2:      jno     fail
        stc
        inc     rax                     // Leaves the carry.
        mov     ecx, 0
        shl     rax, cl                 // Leaves all.
        jmp     3f
3:      jnc     fail
        dec     ebx
        jnz     1b
        jmp     pass

tests_flags:
        jno     fail
        jns     fail
        jc      fail
        jz      fail
        ret
