// Faults in the middle of blocks. The handler sees the program's own address, and skips the instruction.
#include "guest.inc"

function _start
        .irp    signal, 4, 5, 8, 11
        on_signal \signal, handler
        .endr
        mov     ebx, 3

.macro faults instruction:vararg
        lea     r14, [rip + 8f]
        lea     r15, [rip + 9f]
        mov     ecx, 77
8:      \instruction
9:      inc     ebp
.endm

1:      xor     esi, esi
        faults  mov eax, [rsi]
        faults  ud2
        faults  div esi
        faults  call [rsi]
        faults  jmp [rsi + 8]
        faults  rep movsb
        faults  mov dword ptr [rip + _start], 1
        faults  .byte 0x06
        faults  int 0x21
        lea     r14, [rip + 4f]
        mov     r15, r14
        .byte   0xcd, 3                 // int3, the long way
4:
        lea     r14, [rip + 2f]
        mov     r15, r14
        int3
2:      mov     r14d, 16
        lea     r15, [rip + 3f]
        jmp     r14
3:      dec     ebx
        jnz     1b
        expect  ebp, 27
        jmp     pass

handler:
        mov     rax, [rdx + context_rip]
        expect  rax, r14
        mov     rax, [rdx + context_rcx]
        expect  eax, 77
        mov     [rdx + context_rip], r15
        ret
