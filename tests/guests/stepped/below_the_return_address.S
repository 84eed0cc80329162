// Go keeps its frame pointer just below the return address of some calls, and `ret` may release arguments.
#include "guest.inc"

function _start
        mov     ebx, 30
1:      lea     rbp, [rbx + 1000]
        mov     [rsp - 16], rbp
        lea     rbp, [rsp - 16]
        call    leaf
        mov     rbp, [rbp + 0]
        sub     rbp, rbx
        expect  rbp, 1000

        push    rbx
        mov     ecx, 77
        push    1
        push    2
        stc
        call    releases
        jnc     fail
        expect  ecx, 77
        pop     rax
        expect  rax, rbx
        dec     ebx
        jnz     1b
        jmp     pass

function leaf
        inc     edx
        ret
function releases
        ret     16
