// Where translated code goes when it cannot tell an access for a hit in the simulated first-level cache.
//
// The caller has moved to the small stack below the CacheTables, and pushed the access's tag. r9 is the address and may
// be changed, as may the flags. r10 is the clock, and r11 points at the tables.
#include "engine/runtime/system/macros.inc"

        near_section

// Makes rdx the cell of the line that `address` is in.
.macro find_cell address, cells, count
        mov     edx, \address
        shr     edx, 2
        and     edx, (\count - 1) * 16
        lea     rdx, [r11 + rdx + \cells - TABLES_BIAS]
.endm

.macro stamp_cell
        inc     r10
        mov     [rdx + 8], r10
.endm

// Makes `key` the time of a way of the set at rax, with the way's number in its low bits.
.macro load_way key, way
        mov     \key, [rax + \way * 8]
        mov     \key, [\key + 8]
        lea     \key, [\key * 8 + \way]
.endm

.macro keep_older key, other
        cmp     \other, \key
        cmovb   \key, \other
.endm

.macro return_to_test
        pop     rdx
        pop     rcx
        pop     rax
        ret     8
.endm

// FirstLevel::misses, for 64 sets of eight 64-byte lines. It leaves to the C++ a line whose cell another one has, and
// an access to two lines of which the first is missing.
.macro usual_miss cells, count, ways, is_fetch
        push    rax
        push    rcx
        push    rdx
        .set    tag, 32
        // rax becomes the address of the last byte, then its line.
        mov     eax, [rsp + tag]
        and     eax, 63
        add     rax, r9
        mov     ecx, eax
        xor     ecx, r9d
        test    cl, 64
        jnz     2f
1:      find_cell eax, \cells, \count
        and     rax, -64
        cmp     qword ptr [rdx + 8], 0
        jne     cell_in_use

        // The miss goes into the trace, for the last level.
        mov     rcx, gs:[SLOT_TRACE_CURSOR]
        cmp     byte ptr [rcx + TRACE_LOOK_AHEAD], 0
        mov     [rcx], r9
        mov     r9d, [rsp + tag]
        mov     [rcx + 8], r9d
        add     rcx, TRACE_ENTRY_BYTES
        mov     gs:[SLOT_TRACE_CURSOR], rcx

        // The line takes its cell.
        mov     [rdx], rax
        stamp_cell

        // rax becomes the set's eight ways, and rcx the oldest of them, as in FirstLevel::oldest.
        and     eax, 63 * 64
        add     rax, [r11 + \ways - TABLES_BIAS]
        load_way rcx, 0
        .irp    way, 1,2,3,4,5,6,7
        load_way r9, \way
        keep_older rcx, r9
        .endr
        and     ecx, 7

        // That way gets the new cell, and its old one becomes FirstLevel::empty.
        mov     r9, [rax + rcx * 8]
        mov     [rax + rcx * 8], rdx
        movabs  rax, 1 << 63
        mov     [r9], rax
        mov     qword ptr [r9 + 8], 0
        return_to_test

        // The access straddles two lines. If the first is cached, what is left is an access to the second.
2:      find_cell r9d, \cells, \count
        mov     rcx, r9
        and     rcx, -64
        cmp     rcx, [rdx]
        jne     unusual_miss
        stamp_cell
        .if     \is_fetch
        // The last level sees only the last byte then, as in whittle_access_first_level.
        mov     r9, rax
        and     qword ptr [rsp + tag], -64
        .endif
        jmp     1b
.endm

        .p2align 6
routine missed_usual_data
        usual_miss TABLES_DATA_CELLS, TABLES_DATA_CELL_COUNT, TABLES_DATA_WAYS, 0

        .p2align 6
routine missed_usual_code
        usual_miss TABLES_CODE_CELLS, TABLES_CODE_CELL_COUNT, TABLES_CODE_WAYS, 1

// This may be a hit after all: the access is misaligned, or another of its run has missed.
cell_in_use:
        cmp     rax, [rdx]
        jne     unusual_miss
        stamp_cell
        return_to_test

unusual_miss:
        pop     rdx
        pop     rcx
        pop     rax
routine missed_first_level
        mov     [r11 + TABLES_CLOCK - TABLES_BIAS], r10
        .irp    register, rax,rcx,rdx,rsi,rdi,r8,r9,r11
        push    \register
        .endr
        lea     rdi, [r11 - TABLES_BIAS]
        mov     rsi, r9
        mov     edx, [rsp + 72]
        call    [rip + whittle_near_words + NEAR_ACCESS_FIRST_LEVEL]
        .irp    register, r11,r9,r8,rdi,rsi,rdx,rcx,rax
        pop     \register
        .endr
        mov     r10, [r11 + TABLES_CLOCK - TABLES_BIAS]
        ret     8
