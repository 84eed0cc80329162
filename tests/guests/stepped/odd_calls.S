// A return that releases arguments, a call to the next instruction or through the stack, a return without a call.
#include "guest.inc"

function _start
        mov     rbp, rsp
        mov     ebx, 3
1:      push    1
        push    2
        call    releases
        call    2f
2:      pop     rax
        lea     rdx, [rip + 2b]
        expect  rax, rdx
        lea     rax, [rip + releases]
        push    rax
        push    rax
        call    [rsp + 8]
        lea     rax, [rip + 3f]
        push    rax
        ret
3:      call    skips_a_byte
        .byte   0x06
        expect  rsp, rbp
        dec     ebx
        jnz     1b
        jmp     pass

releases:
        ret     16
skips_a_byte:
        inc     qword ptr [rsp]
        ret
