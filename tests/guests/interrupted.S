// Each round waits for a byte and then runs every sequence that the translator emits; see interrupter.c.
#include "guest.inc"

function _start
        on_signal 10, handler
        system_call 39
        push    rax
        system_call 1, 1, rsp, 4
round:  system_call 0, 0, rsp, 1
        test    rax, rax
        jz      pass
        mov     ecx, 0x1234
        mov     ebx, 3
        movq    xmm3, rcx
        stc
        call    leaf
        lea     rdx, [rip + leaf]
        call    rdx
        call    [rip + pointer]
        call    stores
        call    stub
        push    rax
        call    releases
        lea     rdx, [rip + 1f]
        jmp     rdx
1:      jnc     fail
        expect  ecx, 0x1234
2:      add     qword ptr [rip + cell], 1
        dec     ebx
        jnz     2b
        mov     ecx, 2
3:      loop    3b
        lea     rdi, [rip + cell]
        mov     rsi, rdi
        mov     ecx, 3
        repe cmpsb
        mov     ecx, 2
        rep movsb
        expect  ecx, 0
        mov     r8d, 8
        lea     r11, [rip + cell]
        stc
        mov     r10, [r11 + r8]
        push    r8
        push    rbx
        push    r11
        pop     r9
        pop     r11
        pop     r10
        jnc     fail
        expect  r10, 8
        .irp    line, 0,1,2,3,4,5,6,7,8         // One more than a set holds.
        mov     eax, [r9 + \line * 4096]
        .endr
        movq    rax, xmm3
        expect  eax, 0x1234
        jmp     round

leaf:   mov     eax, ecx
        ret
function stub
        jmp     [rip + other_pointer]
// The second tier checks these two return addresses, with and without changing the flags.
function stores
        call    1f
        cmp     ecx, 0x1235
        ret
1:      mov     [rip + cell + 8], rcx
        ret
// The second tier cannot inline this, and calls it in place of the stub.
function not_inlined
        push    rax
        call    releases
        ret
releases:
        ret     8

        .globl  handler
handler:
        lea     rax, [rip + _start]
        cmp     [rdx + context_rip], rax
        jb      fail
        lea     rax, [rip + handler]
        cmp     [rdx + context_rip], rax
        jae     fail
        test    dword ptr [rdx + context_flags], 0x100
        jnz     fail
        pxor    xmm3, xmm3
        system_call 1, 1, rsp, 1
        ret

        .data
pointer: .quad  leaf
other_pointer: .quad not_inlined
cell:   .fill   9 * 4096
