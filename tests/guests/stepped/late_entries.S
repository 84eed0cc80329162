// Indirect jumps into the middle of loops that are translated already.
#include "guest.inc"

function _start
        xor     eax, eax
        xor     ebx, ebx
1:      mov     ecx, 5
        lea     rdx, [rip + entries]
        movsxd  rsi, dword ptr [rdx + rbx * 4]
        add     rdx, rsi
        jmp     rdx
2:      add     eax, 1
3:      add     eax, 2
        test    ecx, 1
        jz      5f
4:      add     eax, 4
5:      add     eax, 8
        dec     ecx
        jnz     2b
        inc     ebx
        cmp     ebx, 5
        jne     1b
        jmp     pass

entries:
        .long   2b - entries, 5b - entries, 3b - entries, 4b - entries, 2b - entries
