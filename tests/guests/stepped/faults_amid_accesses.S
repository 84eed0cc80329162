// Faults where the test of a simulated cache has borrowed registers or put the flags aside. The handler must see the
// program's own, and what it changes must hold.
#include "guest.inc"

        .set    context_r8, 40
        .set    context_rax, 144

function _start
        on_signal 11, handler
        lea     rbx, [rip + cell]

.macro faults instruction:vararg
        lea     r15, [rip + 9f]
        mov     r8d, 8
        mov     r9d, 9
        mov     r10d, 10
        mov     r11d, 11
        mov     eax, 77
        mov     ecx, 0x7fffffff
        add     ecx, 1                  // OF, SF, AF and PF
        mov     rdx, [rbx]
        \instruction
9:      mov     rdx, [rbx + 8]
        jno     fail
        expect  r10, 110
        expect  r11, 111
        expect  eax, 77
.endm

        xor     esi, esi
        faults  mov edx, [rsi]
        faults  mov r10, [r11 + r9]
        faults  mov [r8], r11
        faults  mov r9, [r10 + rax]
        faults  push [r9]
        faults  cmovo r8, [r10]
        jmp     pass

handler:
        .irp    number, 8, 9, 10, 11
        mov     rax, [rdx + context_r8 + (\number - 8) * 8]
        expect  rax, \number
        add     qword ptr [rdx + context_r8 + (\number - 8) * 8], 100
        .endr
        mov     rax, [rdx + context_rax]
        expect  rax, 77
        mov     eax, [rdx + context_flags]
        and     eax, 0x8d5
        expect  eax, 0x894
        mov     [rdx + context_rip], r15
        ret

        .data
cell:   .quad   0, 0
