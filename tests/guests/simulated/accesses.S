// Memory accesses whose misses are known, for caches of 32768,8,64 and 8388608,16,64. Each function has fresh memory.
#include "guest.inc"

function _start
        lea     rbx, [rip + memory]
        .irp    name, strides, set_conflict, set_fits, straddles, strings, stack, gathers, masked, far_fits, far_conflict, scans
        call    \name
        add     rbx, 1 << 20
        .endr
        jmp     pass
end _start

// Reads `count` places `step` apart, `rounds` times over.
.macro walker name, count, step, rounds, offset=0
function \name
        mov     edx, \rounds
1:      lea     rsi, [rbx + \offset]
        mov     ecx, \count
2:      mov     rax, [rsi]
        add     rsi, \step
        dec     ecx
        jnz     2b
        dec     edx
        jnz     1b
        ret
end \name
.endm
        walker  strides, 4096, 32, 2
        walker  set_conflict, 9, 4096, 10
        walker  set_fits, 8, 4096, 10
        walker  straddles, 100, 128, 2, 60
        // These lines would all have the same cell in the engine's table.
        walker  far_fits, 8, 0x100000, 10, 512
        walker  far_conflict, 9, 0x100000, 10, 576

function strings
        mov     rsi, rbx
        lea     rdi, [rbx + 8192]
        mov     ecx, 80
        rep movsq
        ret
end strings

// Each of these moves its pointers on into another line.
function scans
        lea     rdi, [rbx + 63]
        scasb
        mov     al, [rdi]
        lea     rsi, [rbx + 255]
        lea     rdi, [rbx + 1023]
        cmpsb
        mov     al, [rsi]
        mov     al, [rdi]
        ret
end scans

function stack
        push    rax
        add     qword ptr [rsp], 1
        pop     rax
        ret
end stack

function gathers
        vmovdqu ymm1, [rip + indices]
        vmovdqu ymm2, [rip + lanes]
        vpgatherdd ymm0, [rbx + ymm1 * 4], ymm2
        ret
end gathers

function masked
        vpmaskmovd [rbx + 48], ymm3, ymm0
        vmovdqu ymm2, [rip + lanes]
        vpmaskmovd [rbx + 48], ymm2, ymm0
        ret
end masked

        .data
        .p2align 6
indices: .long  0, 1, 16, 32, 48, 64, 80, 96
lanes:  .long   -1, -1, -1, 0, 0, -1, -1, 0
        .bss
        .p2align 12
memory: .zero   20 << 20
