// The ways between translated code and the runtime's C++. glue.h says what each is for.
#include "engine/slots.h"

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
