// Jumps into the middle of an instruction, and past a lock prefix.
#include "guest.inc"

function _start
        xor     ebx, ebx
        mov     esi, 6
1:      test    esi, 1
        jz      2f + 1
2:      mov     eax, 0xc3ffc3ff         // From its second byte on: inc ebx, twice.
        test    esi, 2
        jz      3f + 1
3:      lock inc dword ptr [rsp - 8]
        dec     esi
        jnz     1b
        expect  ebx, 6
        jmp     pass
