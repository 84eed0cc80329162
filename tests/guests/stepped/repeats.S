// String instructions repeated no times, once and many times, and comparisons that end early.
#include "guest.inc"

function _start
        .irp    count, 0, 1, 300
        lea     rdi, [rip + buffer]
        mov     ecx, \count
        mov     al, 7
        rep stosb
        .endr
        lea     rsi, [rip + buffer + 80]
        lea     rdi, [rip + buffer + 480]
        mov     ecx, 11
        std
        rep movsq
        cld
        lea     rdi, [rip + buffer]
        mov     rcx, -1
        xor     eax, eax
        repne scasb
        expect  rcx, -302
        lea     rsi, [rip + buffer]
        lea     rdi, [rip + buffer + 400]
        mov     ecx, 200
        repe cmpsb
        expect  ecx, 111
        xor     ecx, ecx
        stc
        repe cmpsb                      // With no iterations it leaves the flags.
        jnc     fail
        jmp     pass

        .bss
buffer: .zero   512
