// Where translated code goes when it cannot tell an access for a hit in the simulated first-level cache.
//
// The caller has swapped the stack for the small one below the CacheTables, and pushed the access's tag. r9 is the
// address and r10 the clock; r8 and the flags are free.
#include "engine/runtime/system/macros.inc"

        near_section

// FirstLevel::misses, for the commonest case: 64 sets of eight 64-byte lines, and an access to one line whose cell is
// empty. `tag` and `tables` are offsets from the stack pointer.
.macro usual_miss cells, ways
        push    rax
        .set    tag, 16
        .set    tables, 24
        // Bit 6 of eax tells whether the access straddles two lines, and r8 becomes the cell.
        mov     eax, [rsp + tag]
        and     eax, 63
        add     eax, r9d
        xor     eax, r9d
        mov     r8d, r9d
        shr     r8d, 2
        and     r8d, (TABLES_CELLS - 1) * 16
        lea     r8, [rsp + r8 + tables + \cells]
        test    al, 64
        jnz     unusual_miss
        cmp     qword ptr [r8 + 8], 0
        jne     cell_in_use

        // The miss goes into the trace, for the last level.
        mov     rax, gs:[SLOT_TRACE_CURSOR]
        cmp     byte ptr [rax + TRACE_LOOK_AHEAD], 0
        push    rcx
        .set    tag, 24
        .set    tables, 32
        mov     ecx, [rsp + tag]
        mov     [rax], r9
        mov     [rax + 8], ecx
        add     rax, TRACE_ENTRY_BYTES
        mov     gs:[SLOT_TRACE_CURSOR], rax

        // The line takes its cell.
        and     r9, -64
        mov     [r8], r9
        inc     r10
        mov     [r8 + 8], r10

        // r9 becomes the set's eight ways, and rcx the oldest of them, as in FirstLevel::oldest.
        and     r9d, 63 * 64
        add     r9, [rsp + tables + \ways]
        mov     rcx, [r9]
        mov     rcx, [rcx + 8]
        shl     rcx, 3
        .irp    way, 1,2,3,4,5,6,7
        mov     rax, [r9 + \way * 8]
        mov     rax, [rax + 8]
        lea     rax, [rax * 8 + \way]
        cmp     rax, rcx
        cmovb   rcx, rax
        .endr
        and     ecx, 7

        // That way gets the new cell, and its old one becomes FirstLevel::empty.
        mov     rax, [r9 + rcx * 8]
        mov     [r9 + rcx * 8], r8
        mov     byte ptr [rax + 7], 0x80
        mov     qword ptr [rax + 8], 0
        pop     rcx
        pop     rax
        ret     8
.endm

        .p2align 6
routine missed_usual_data
        usual_miss TABLES_DATA_CELLS, TABLES_DATA_WAYS

        .p2align 6
routine missed_usual_code
        usual_miss TABLES_CODE_CELLS, TABLES_CODE_WAYS

// This may be a hit after all: when one access of a run to the stack misses, all of them come here.
cell_in_use:
        mov     rax, r9
        and     rax, -64
        cmp     rax, [r8]
        jne     unusual_miss
        inc     r10
        mov     [r8 + 8], r10
        pop     rax
        ret     8

// Every other case goes to the C++.
unusual_miss:
        pop     rax
routine missed_first_level
        mov     [rsp + 16 + TABLES_CLOCK], r10
        .irp    register, rax,rcx,rdx,rsi,rdi,r11
        push    \register
        .endr
        lea     rdi, [rsp + 64]
        mov     rsi, r9
        mov     edx, [rsp + 56]
        call    [rip + whittle_near_words + NEAR_ACCESS_FIRST_LEVEL]
        .irp    register, r11,rdi,rsi,rdx,rcx,rax
        pop     \register
        .endr
        mov     r10, [rsp + 16 + TABLES_CLOCK]
        ret     8
