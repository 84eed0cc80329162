// The branches that reach only 127 bytes.
#include "guest.inc"

function _start
        xor     eax, eax
        mov     ecx, 7
1:      inc     eax
        loop    1b
        jrcxz   2f
        ud2
2:      mov     ecx, 9
3:      inc     eax
        cmp     eax, 10
        loopne  3b
        expect  ecx, 6
4:      cmp     ecx, ecx
        loope   4b
        mov     rcx, 1 << 32
        jrcxz   5f
        jecxz   6f
5:      jmp     fail
6:      expect  eax, 10
        jmp     pass
