// The ways between translated code and the runtime's C++. glue.h says what each is for.
#include "engine/translate/slots.h"

        .intel_syntax noprefix
        .text

.macro routine name
        .globl  whittle_\name
whittle_\name:
.endm

.macro each_register action
        .set    position, 0
        .irp    register, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15
        .ifnc   \register, rsp
        \action \register, position
        .endif
        .set    position, position + 8
        .endr
.endm
.macro save register, position
        mov     [rsp + \position], \register
.endm
.macro load register, position
        mov     \register, [rsp + \position]
.endm

// Compiled code expects neither the direction flag nor alignment checks.
.macro clear_flags
        push    0
        popfq
.endm

.macro restore_flags_and_rax
        mov     rax, gs:[SLOT_SAVED_FLAGS]
        add     al, 0x7f                        // Overflows if OF was set.
        sahf
        mov     rax, gs:[SLOT_SPILL_2]
.endm

// ---- Still on the program's side: a signal steps through these ----

// With rcx spilled and the target in its slot: finds the landing, and makes it the table's next guess.
.macro find_landing kind
        mov     gs:[SLOT_SPILL_2], rax
        lahf
        seto    al
        mov     gs:[SLOT_SAVED_FLAGS], rax
        mov     rcx, gs:[SLOT_TARGET]
        mov     eax, ecx
        shr     eax, DIRECTORY_SHIFT
        and     eax, DIRECTORY_CHAINS - 1
        mov     eax, [DIRECTORY_HEADS + rax * 4]
1:      test    eax, eax
        jz      4f
        cmp     rcx, [DIRECTORY_POOL + rax + ENTRY_ADDRESS]
        jne     2f
        cmp     byte ptr [DIRECTORY_POOL + rax + ENTRY_KIND], \kind
        je      3f
2:      mov     eax, [DIRECTORY_POOL + rax + ENTRY_NEXT]
        jmp     1b
3:      mov     eax, [DIRECTORY_POOL + rax + ENTRY_CODE]
        movzx   ecx, cx
        mov     [LANDING_TABLES + \kind * LANDING_TABLE_BYTES + rcx * 8], rax
        mov     ecx, eax
        restore_flags_and_rax
        .if     \kind == ENTRY_KIND_RETURN
        lea     rsp, [rsp - 8]
        .endif
        jmp     rcx
4:      mov     dword ptr gs:[SLOT_EXIT], offset whittle_missed_exits + \kind * 16
        jmp     restore_and_enter
.endm

routine lookup_begin
routine return_to_empty_slot
        lea     rsp, [rsp + 8]
routine missed_return
        mov     rcx, [rsp - 8]
        mov     gs:[SLOT_TARGET], rcx
        find_landing ENTRY_KIND_RETURN

        .p2align 4
routine missed_jump
        find_landing ENTRY_KIND_JUMP

        .p2align 4
routine missed_call
        find_landing ENTRY_KIND_CALL

// ---- Misses of the first-level caches ----
//
// The caller has swapped the stack for the small one below the Tables, and pushed the access's tag. r9 is the address
// and r10 the clock; r8 and the flags are free.

// FirstLevel::misses, for 64 sets of eight 64-byte lines and an access to one line whose cell is empty.
.macro usual_miss cells, holders
        push    rax
        .set    tag, 16
        .set    tables, 24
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

        mov     rax, gs:[SLOT_TRACE_CURSOR]
        cmp     byte ptr [rax + TRACE_LOOK_AHEAD], 0
        push    rcx
        .set    tag, 24
        .set    tables, 32
        mov     ecx, [rsp + tag]
        mov     [rax], r9
        mov     [rax + 8], ecx
        add     rax, 12
        mov     gs:[SLOT_TRACE_CURSOR], rax

        and     r9, -64
        mov     [r8], r9
        inc     r10
        mov     [r8 + 8], r10
        and     r9d, 63 * 64
        add     r9, [rsp + tables + \holders]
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
        usual_miss TABLES_DATA_CELLS, TABLES_DATA_HOLDERS

        .p2align 6
routine missed_usual_code
        usual_miss TABLES_CODE_CELLS, TABLES_CODE_HOLDERS

// A hit, where it was another access of the same run that missed.
cell_in_use:
        mov     rax, r9
        and     rax, -64
        cmp     rax, [r8]
        jne     unusual_miss
        inc     r10
        mov     [r8 + 8], r10
        pop     rax
        ret     8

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
        call    whittle_access_first_level
        .irp    register, r11,rdi,rsi,rdx,rcx,rax
        pop     \register
        .endr
        mov     r10, [rsp + 16 + TABLES_CLOCK]
        ret     8
routine lookup_end

// ---- On the runtime's side: a signal is noted, and waits for the way out ----

routine stack_switched
        mov     dword ptr gs:[SLOT_EXIT], offset whittle_stack_switched_exit
        jmp     1f
routine code_changed
restore_and_enter:
        restore_flags_and_rax
1:      mov     rcx, gs:[SLOT_SPILL]

// A Thread starts with its registers, and its stack is just below.
routine enter
        mov     gs:[SLOT_STACK_POINTER], rsp
        mov     rsp, gs:[SLOT_THREAD]
        each_register save
        mov     rax, gs:[SLOT_STACK_POINTER]
        mov     [rsp + 32], rax
        pushfq
        pop     qword ptr [rsp + THREAD_FLAGS]
        .irp    n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        movaps  [rsp + THREAD_VECTORS + \n * 16], xmm\n
        .endr
        cld
        test    dword ptr [rsp + THREAD_FLAGS], ALIGNMENT_CHECK
        jz      1f
        clear_flags
1:      mov     rdi, rsp
        call    whittle_dispatch
        mov     edi, eax
routine resume
        mov     edi, edi
        mov     gs:[SLOT_RESUME], rdi

// Changes nothing that it reads, so a signal anywhere in here sends it back to the top.
routine resume_begin
        mov     rsp, gs:[SLOT_THREAD]
        cmp     dword ptr [rsp + THREAD_ATTENTION], 0
        jne     1f
        .irp    n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        movaps  xmm\n, [rsp + THREAD_VECTORS + \n * 16]
        .endr
        push    qword ptr [rsp + THREAD_FLAGS]
        popfq
        each_register load
        mov     rsp, [rsp + 32]
        jmp     qword ptr gs:[SLOT_RESUME]
routine resume_end
1:      clear_flags
        mov     rdi, rsp
        call    whittle_dispatch_again
        mov     edi, eax
        jmp     whittle_resume

routine guarded_call
        mov     rax, rdi
        mov     r11, rsi
        mov     rdi, [r11]
        mov     rsi, [r11 + 8]
        mov     rdx, [r11 + 16]
        mov     r10, [r11 + 24]
        mov     r8, [r11 + 32]
        mov     r9, [r11 + 40]
routine guard_begin
        mov     r11, gs:[SLOT_THREAD]
        cmp     dword ptr [r11 + THREAD_ATTENTION], 0
        jne     whittle_call_not_started
routine guard_last
        syscall
        ret
routine call_not_started
        mov     rax, CALL_NOT_STARTED
        ret

routine checked_copy
        mov     rcx, rdx
routine checked_copy_access
        rep movsb
routine checked_copy_end
        mov     rax, rdx
        sub     rax, rcx
        ret

routine clone
        mov     r10, rcx
        mov     eax, 56
        syscall
        test    rax, rax
        jz      1f
        ret
1:      mov     rdi, rsp
        call    whittle_thread_started

routine exit_thread
        mov     dword ptr [rdx], 1
        mov     eax, esi
        syscall

routine signal_handler
        clear_flags
        jmp     whittle_on_signal

routine return_from_signal
        mov     eax, 15
        syscall

        .section .note.GNU-stack, "", @progbits
